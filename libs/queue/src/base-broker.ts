import { SILENT, type Logger } from '#runtime';
import type { Broker, ConsumeOptions, Consumer, DeadLetter, Envelope, Handler, QueueName } from './broker.js';
import { ConsumerLoop } from './consumer-loop.js';
import type { Deliver, Inbox } from './inbox.js';

/** Deliveries of one message before it is dead-lettered, in the queues that we create. */
export const MAX_DELIVERIES = 10;

/** Joins a broker's inbox to the consumer loop. */
export abstract class BaseBroker implements Broker {
  private readonly consumers: Consumer[] = [];

  constructor(protected readonly logger: Logger = SILENT) {}

  abstract ensureQueues(): Promise<void>;
  abstract send(queue: QueueName, envelopes: readonly Envelope[]): Promise<void>;
  abstract peekDeadLetters(queue: QueueName): AsyncIterable<DeadLetter>;
  abstract takeDeadLetters(queue: QueueName, take: (letter: DeadLetter) => Promise<boolean>): Promise<number>;
  protected abstract openInbox(queue: QueueName, deliver: Deliver, options: ConsumeOptions): Inbox;
  /** Gives up every lock that is still held, and lets go of the connection. */
  protected abstract disconnect(): Promise<void> | void;

  consume(queue: QueueName, handler: Handler, options: ConsumeOptions): Consumer {
    const consumer = new ConsumerLoop({
      open: (deliver) => this.openInbox(queue, deliver, options),
      send: (envelope) => this.send(queue, [envelope]),
      handler,
      capacity: () => options.capacity(),
      logger: this.logger,
    });
    this.consumers.push(consumer);
    return consumer;
  }

  /** Waits for no handler: one that is still running loses its lock. Stop its consumer first to let it finish. */
  async close(): Promise<void> {
    this.stopConsumers();
    await this.disconnect();
  }

  protected stopConsumers(): void {
    for (const consumer of this.consumers.splice(0)) void consumer.stop();
  }
}
