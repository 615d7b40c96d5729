import type { DeliveryContext, Outcome } from './broker.js';
import type { Lease } from './lease.js';

export type Settlement = Exclude<Outcome, { kind: 'hand-back' }>;

/** A locked message. Its broker keeps the lock alive until it is settled or the lease is lost. */
export interface Delivery extends Pick<DeliveryContext, 'id' | 'redeliveries'> {
  readonly lease: Lease;
  /** Where the lock may have run out on the way: resolves once the broker has been asked. */
  readonly checked?: Promise<void>;
  readonly body: unknown;
  settle(settlement: Settlement): Promise<void>;
}

/** All that a broker supplies to the consumer loop. */
export interface Inbox {
  readonly connected: boolean;
  /** Allows `count` more deliveries, in place of any earlier allowance. It never delivers before it returns. */
  allow(count: number): void;
  /** Ends receiving. Messages that were in the air are delivered before it resolves. It never rejects. */
  drain(): Promise<void>;
}

export type Deliver = (delivery: Delivery) => void;
