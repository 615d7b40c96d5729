import { Server, type CustomTransportStrategy } from '@nestjs/microservices';
import { lastValueFrom } from 'rxjs';
import type { Broker, ConsumeOptions, Consumer, Outcome, QueueName } from '../broker.js';

/** The provider behind a queue's handler. */
export interface QueueWorker {
  /** How many messages it may hold now. */
  capacity(): number;
  /** Awaited before `leave`, where an earlier queue's worker in this process may just have sent it messages. */
  untilQuiet?(): Promise<void>;
  /** Answer the messages in hand soon, and want no more. */
  leave(): void;
  /** Called once they are all settled. */
  close(): Promise<void>;
}

/** Files come first, because putting them down sends events. */
const SHUTDOWN_ORDER: QueueName[] = ['files', 'events'];

/**
 * The Nest transport. It gives each message to the `@EventPattern(queue)` handler, with the body as `@Payload()`
 * and a `DeliveryContext` as `@Ctx()`, and settles it by the `Outcome` that the handler returns.
 */
export class QueueServer extends Server implements CustomTransportStrategy {
  override readonly propagatesEventHandlerErrors = true;
  private readonly workers = new Map<QueueName, QueueWorker>();
  private readonly consumers = new Map<QueueName, Consumer>();
  private closing?: Promise<void>;

  constructor(
    private readonly broker: Broker,
    private readonly onRefused?: ConsumeOptions['onRefused'],
  ) {
    super();
  }

  /** Whether it is receiving from every queue that has a worker. */
  get connected(): boolean {
    return [...this.workers.keys()].every((queue) => this.consumers.get(queue)?.connected);
  }

  /** A queue is received from only if it has a worker by the time that the application starts. */
  addWorker(queue: QueueName, worker: QueueWorker): void {
    this.workers.set(queue, worker);
  }

  listen(started: (error?: Error) => void): void {
    for (const [queue, worker] of this.workers) {
      // Server.handleEvent() resolves even when the handler throws, so the handler is called directly.
      const handler = this.getHandlerByPattern(queue);
      if (!handler) return started(new Error(`No controller has an @EventPattern('${queue}') handler.`));
      if (handler.next) return started(new Error(`Only one @EventPattern('${queue}') handler may answer.`));
      const consumer = this.broker.consume(
        queue,
        async (body, context) => {
          const outcome: unknown = await lastValueFrom(this.transformToObservable(handler(body, context)));
          if (!(outcome as Outcome | undefined)?.kind) throw new Error('The handler returned no outcome.');
          return outcome as Outcome;
        },
        { capacity: () => worker.capacity(), onRefused: this.onRefused },
      );
      this.consumers.set(queue, consumer);
    }
    started();
  }

  /** Stops receiving, and resolves once every held message is settled and every worker is closed. */
  close(): Promise<void> {
    return (this.closing ??= this.closeWorkers());
  }

  on(): never {
    throw new Error('The queue transport has no events; read `connected`.');
  }

  unwrap<T>(): T {
    return this.broker as T;
  }

  private async closeWorkers(): Promise<void> {
    for (const [index, queue] of SHUTDOWN_ORDER.filter((name) => this.workers.has(name)).entries()) {
      const worker = this.workers.get(queue)!;
      if (index > 0) await worker.untilQuiet?.();
      worker.leave();
      await this.consumers.get(queue)?.stop();
      await worker.close();
    }
  }
}
