import { MAX_DELIVERIES } from '../base-broker.js';
import type { DeadLetter, Envelope } from '../broker.js';
import type { Deliver, Inbox, Settlement } from '../inbox.js';
import { Lease } from '../lease.js';

interface Message {
  id: string;
  /** As on a real queue, sender and receiver share no object. It is also the smaller form. */
  json: string;
  redeliveries: number;
  enqueuedAt: number;
}

interface Receiver {
  deliver: Deliver;
  credit: number;
  held: number;
}

/** A peek-lock queue whose locks last until they are settled. */
export class MemoryQueue {
  readonly deadLetters = new Set<DeadLetter>();
  /** The queue is `front` from its end, then `back` from its start: `shift` is slow on a long array. */
  private front: Message[] = [];
  private back: Message[] = [];
  private readonly receivers = new Set<Receiver>();
  private readonly locks = new Set<Lease>();
  private scheduled = false;

  add({ id, body }: Envelope): void {
    this.back.push({ id, json: JSON.stringify(body ?? null), redeliveries: 0, enqueuedAt: Date.now() });
    this.schedule();
  }

  open(deliver: Deliver): Inbox {
    const receiver: Receiver = { deliver, credit: 0, held: 0 };
    this.receivers.add(receiver);
    return {
      connected: true,
      allow: (count) => {
        receiver.credit = count;
        if (count > 0) this.schedule();
      },
      drain: () => {
        this.receivers.delete(receiver);
        return Promise.resolve();
      },
    };
  }

  loseLocks(): void {
    for (const lock of this.locks) lock.revoke();
    this.locks.clear();
  }

  private get empty(): boolean {
    return this.front.length + this.back.length === 0;
  }

  /** Delivering in a later turn keeps a long queue of quick messages from starving timers and sockets. */
  private schedule(): void {
    if (this.scheduled || this.empty) return;
    this.scheduled = true;
    setImmediate(() => {
      for (let receiver; !this.empty && (receiver = this.leastBusy());) this.deliverNext(receiver);
      this.scheduled = false;
    });
  }

  private leastBusy(): Receiver | undefined {
    let best: Receiver | undefined;
    for (const receiver of this.receivers) {
      if (receiver.credit > 0 && (!best || receiver.held < best.held)) best = receiver;
    }
    return best;
  }

  private deliverNext(receiver: Receiver): void {
    if (this.front.length === 0) [this.front, this.back] = [this.back.reverse(), []];
    const message = this.front.pop()!;
    const lock = new Lease();
    this.locks.add(lock);
    receiver.credit--;
    receiver.held++;
    // To the back of the line, so that equally busy receivers take turns.
    this.receivers.delete(receiver);
    this.receivers.add(receiver);
    receiver.deliver({
      id: message.id,
      body: JSON.parse(message.json),
      redeliveries: message.redeliveries,
      lease: lock,
      settle: (settlement) => {
        this.locks.delete(lock);
        receiver.held--;
        this.settle(message, settlement);
        return Promise.resolve();
      },
    });
  }

  private settle(message: Message, settlement: Settlement): void {
    if (settlement.kind === 'done') return;
    if (settlement.kind === 'dead-letter')
      return this.bury(message, settlement.reason, settlement.description);
    if (++message.redeliveries >= MAX_DELIVERIES) {
      const description = `Message could not be consumed after ${MAX_DELIVERIES} delivery attempts.`;
      return this.bury(message, 'MaxDeliveryCountExceeded', description);
    }
    this.front.push(message);
    this.schedule();
  }

  private bury({ id, json, redeliveries, enqueuedAt }: Message, reason: string, description: string): void {
    const body: unknown = JSON.parse(json);
    this.deadLetters.add({ id, body, reason, description, redeliveries, enqueuedAt: new Date(enqueuedAt) });
  }
}
