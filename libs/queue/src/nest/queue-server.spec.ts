import 'reflect-metadata';
import { Controller, Module, UseFilters } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Ctx, EventPattern, Payload } from '@nestjs/microservices';
import { closing, deadLetters, logged, logger, until } from '../brokers.fixture.js';
import { MemoryBroker, type DeliveryContext, type Outcome, type QueueName } from '../index.js';
import { QueueErrorFilter } from './queue-error.filter.js';
import { QueueServer } from './queue-server.js';

@Controller()
@UseFilters(QueueErrorFilter)
class Files {
  @EventPattern('files')
  async handle(@Payload() body: unknown, @Ctx() { id, redeliveries }: DeliveryContext): Promise<Outcome> {
    if (redeliveries === 0) throw new Error('the real cause');
    return { kind: 'dead-letter', reason: id, description: JSON.stringify(body) };
  }
}

@Module({ controllers: [Files] })
class App {}

async function boot(queue: QueueName) {
  const broker = closing(new MemoryBroker(logger));
  const strategy = new QueueServer(broker);
  strategy.addWorker(queue, { capacity: () => 1, leave() {}, async close() {} });
  return {
    broker,
    strategy,
    app: closing(await NestFactory.createMicroservice(App, { strategy, logger: false })),
  };
}

it("retries a controller's throw, logs its cause, and settles by its answer", async () => {
  const { broker, strategy, app } = await boot('files');
  expect(strategy.connected).toBe(false);
  await app.listen();
  expect(strategy.connected).toBe(true);
  await broker.send('files', [{ id: 'a', body: { n: 1 } }]);
  await until(async () => (await deadLetters(broker)).length > 0);
  expect(await deadLetters(broker)).toMatchObject([{ reason: 'a', description: '{"n":1}', redeliveries: 1 }]);
  expect(logged.join()).toContain('the real cause');
});

it('fails to boot without a handler', async () => {
  await expect((await boot('events')).app.listen()).rejects.toThrow("@EventPattern('events')");
});
