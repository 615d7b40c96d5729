import { Controller, UseFilters, type OnModuleInit } from '@nestjs/common';
import { Ctx, EventPattern, Payload } from '@nestjs/microservices';
import type { DeliveryContext, Outcome } from '#queue';
import { QueueErrorFilter, QueueServer } from '#queue/nest';
import { TrackerService } from './tracker.service.js';

@Controller()
@UseFilters(QueueErrorFilter)
export class TrackerController implements OnModuleInit {
  constructor(
    private readonly tracker: TrackerService,
    private readonly queues: QueueServer,
  ) {}

  onModuleInit(): void {
    this.queues.addWorker('events', this.tracker);
  }

  @EventPattern<string>('events')
  onEvent(@Payload() body: unknown, @Ctx() delivery: DeliveryContext): Promise<Outcome> {
    return this.tracker.take(body, delivery);
  }
}
