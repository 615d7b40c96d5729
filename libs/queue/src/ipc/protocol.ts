import type { DeadLetter, Envelope, QueueName } from '../broker.js';
import type { Settlement } from '../inbox.js';
import type { Instant } from '../lease.js';
import type { WireError } from './channel.js';

/** A date crosses the channel as text. */
export type WireLetter = Omit<DeadLetter, 'enqueuedAt'> & { enqueuedAt: Date | string };

/** What the child asks of its parent. The child numbers its consumers and takers. */
export interface ParentMethods {
  ensureQueues(): Promise<void>;
  send(queue: QueueName, envelopes: readonly Envelope[]): Promise<void>;
  consume(consumer: number, queue: QueueName): void;
  setCapacity(consumer: number, capacity: number): void;
  /** Resolves once each of the consumer's messages is settled. */
  stop(consumer: number): Promise<void>;
  peekDeadLetters(queue: QueueName): Promise<WireLetter[]>;
  takeDeadLetters(taker: number, queue: QueueName): Promise<number>;
  leave(): void;
}

/** What the parent asks of its child. The parent numbers the locks. */
export interface ChildMethods {
  deliver(
    consumer: number,
    lock: number,
    message: Envelope & { redeliveries: number; deadline?: Instant },
  ): Promise<Settlement>;
  extendLock(lock: number, deadline: Instant): void;
  loseLock(lock: number): void;
  refused(consumer: number, error: WireError): void;
  take(taker: number, letter: WireLetter): Promise<boolean>;
}
