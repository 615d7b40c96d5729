import type { Lease } from './lease.js';

export type QueueName = 'files' | 'events';

export interface Envelope {
  /** The MessageId. Service Bus drops a message whose id it has seen within its duplicate window. */
  id: string;
  /** Any JSON value. */
  body: unknown;
}

/** What a handler knows about the message it was given. */
export interface DeliveryContext {
  readonly id: string;
  /** Earlier deliveries of this message: 0 the first time. */
  readonly redeliveries: number;
  /** Aborts when the lock is lost. Someone else may hold the message by then, so the handler must stop. */
  readonly lockLost: AbortSignal;
  /**
   * A cheap check of the lock's deadline, to make before each write. It is right at once after the process or
   * the machine was suspended. When it first returns false, `lockLost` aborts within the call.
   */
  lockHeld(): boolean;
}

/** A handler's answer. A handler that throws has answered `retry`. */
export type Outcome =
  | { kind: 'done' }
  /** Deliver it again; this counts towards the broker's delivery limit. */
  | { kind: 'retry' }
  /** Put `next` on the queue and then complete this message, so that no delivery is counted. */
  | { kind: 'hand-back'; next: Envelope }
  | { kind: 'dead-letter'; reason: string; description: string };

export type Handler = (
  body: unknown,
  context: DeliveryContext & { readonly lease: Lease },
) => Promise<Outcome>;

export interface ConsumeOptions {
  /**
   * How many messages may be held now; 0 stops receiving. It is asked again after each settlement and at least
   * four times a second. Nothing is prefetched beyond it.
   */
  capacity: () => number;
  /** Called when the broker refuses our credentials or the queue does not exist. Receiving is tried again. */
  onRefused?: (error: Error) => void;
}

export interface Consumer {
  /** Whether the last attempt to receive reached the broker. */
  readonly connected: boolean;
  /** Asks for the capacity now, for a caller that knows it has changed. */
  refresh(): void;
  /** Stops receiving, and resolves once every held message has been answered and settled. */
  stop(): Promise<void>;
}

export interface DeadLetter extends Envelope {
  reason: string;
  description: string;
  redeliveries: number;
  enqueuedAt: Date;
}

/** The two queues of the pipeline: on Service Bus, or inside one process. It is a class so that it can be an injection token. */
export abstract class Broker {
  /** Creates the queues that are missing. Without the right or the API to look, it assumes that they exist. */
  abstract ensureQueues(): Promise<void>;
  /** Resolves once the broker has every envelope, sent in as few batches as fit. */
  abstract send(queue: QueueName, envelopes: readonly Envelope[]): Promise<void>;
  /** Runs `handler` on each message under peek-lock, renews the lock meanwhile, and settles as it answers. */
  abstract consume(queue: QueueName, handler: Handler, options: ConsumeOptions): Consumer;
  /** Every dead letter, without locking any. */
  abstract peekDeadLetters(queue: QueueName): AsyncIterable<DeadLetter>;
  /**
   * Shows each dead letter to `take` once, under lock, and removes it after `take` has resolved to true.
   * Returns how many were removed.
   */
  abstract takeDeadLetters(queue: QueueName, take: (letter: DeadLetter) => Promise<boolean>): Promise<number>;
  abstract close(): Promise<void>;
}
