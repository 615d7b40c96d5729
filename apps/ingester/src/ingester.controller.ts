import { Controller, UseFilters, type OnModuleInit } from '@nestjs/common';
import { Ctx, EventPattern, Payload } from '@nestjs/microservices';
import type { DeliveryContext, Outcome } from '#queue';
import { QueueErrorFilter, QueueServer } from '#queue/nest';
import { IngesterService } from './ingester.service.js';
import { ProcessPool } from './process-pool.js';

@Controller()
@UseFilters(QueueErrorFilter)
export class IngesterController implements OnModuleInit {
  constructor(
    private readonly ingester: IngesterService,
    private readonly pool: ProcessPool,
    private readonly queues: QueueServer,
  ) {}

  onModuleInit(): void {
    const { ingester, pool } = this;
    this.queues.addWorker('files', {
      capacity: () => ingester.capacity(),
      leave() {
        pool.stop();
        ingester.leave();
      },
      async close() {
        await Promise.all([ingester.close(), pool.exited()]);
      },
    });
  }

  @EventPattern<string>('files')
  onFile(@Payload() body: unknown, @Ctx() delivery: DeliveryContext): Promise<Outcome> {
    return this.ingester.take(body, delivery);
  }
}
