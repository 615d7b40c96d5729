import { backoff, messageOf, sleep, type Logger } from '#runtime';
import type { ConsumeOptions, Consumer, Envelope, Handler, Outcome } from './broker.js';
import type { Deliver, Delivery, Inbox, Settlement } from './inbox.js';

const CAPACITY_POLL_MS = 200;

export interface LoopParts {
  open: (deliver: Deliver) => Inbox;
  /** Puts a handed-back message on the same queue. */
  send: (envelope: Envelope) => Promise<void>;
  handler: Handler;
  capacity: ConsumeOptions['capacity'];
  logger: Logger;
}

/** The one place that runs handlers and settles their messages, on any broker. */
export class ConsumerLoop implements Consumer {
  private readonly inbox: Inbox;
  private readonly held = new Set<Promise<void>>();
  private readonly poll = setInterval(() => this.refresh(), CAPACITY_POLL_MS);
  private readonly stopping = new AbortController();
  private stopped?: Promise<void>;

  constructor(private readonly parts: LoopParts) {
    this.inbox = parts.open((delivery) => this.hold(delivery));
    // The caller's `capacity` may refer to the consumer that it is still being given.
    queueMicrotask(() => this.refresh());
  }

  get connected(): boolean {
    return this.inbox.connected;
  }

  refresh(): void {
    if (this.stopping.signal.aborted) return;
    this.inbox.allow(Math.max(0, Math.floor(this.parts.capacity()) - this.held.size));
  }

  stop(): Promise<void> {
    return (this.stopped ??= this.finish());
  }

  private async finish(): Promise<void> {
    this.stopping.abort();
    clearInterval(this.poll);
    await this.inbox.drain();
    while (this.held.size > 0) await Promise.all(this.held);
  }

  private hold(delivery: Delivery): void {
    const work = this.process(delivery).finally(() => {
      this.held.delete(work);
      this.refresh();
    });
    this.held.add(work);
    this.refresh();
  }

  private async process(delivery: Delivery): Promise<void> {
    const { id, lease, checked } = delivery;
    const lockLost = lease.lost;
    if (checked) await checked;
    if (checked && lockLost.aborted) return;
    const outcome = await this.answer(delivery);
    if (lockLost.aborted) return;
    const settlement = outcome.kind === 'hand-back' ? await this.handBack(outcome.next) : outcome;
    if (lockLost.aborted) return;
    try {
      await delivery.settle(settlement);
    } catch (error) {
      this.parts.logger.warn(
        `A message could not be settled, and may be delivered again: ${messageOf(error)}`,
        { id },
      );
    }
  }

  private async answer({ id, body, redeliveries, lease }: Delivery): Promise<Outcome> {
    const lockLost = lease.lost;
    try {
      return await this.parts.handler(body, { id, redeliveries, lease, lockLost, lockHeld: lease.held });
    } catch (error) {
      if (!lockLost.aborted) {
        this.parts.logger.warn(`A message failed on attempt ${redeliveries + 1}: ${messageOf(error)}`, {
          id,
        });
        await sleep(backoff(redeliveries, 100, 2000), AbortSignal.any([lockLost, this.stopping.signal]));
      }
      return { kind: 'retry' };
    }
  }

  private async handBack(next: Envelope): Promise<Settlement> {
    try {
      await this.parts.send(next);
      return { kind: 'done' };
    } catch (error) {
      this.parts.logger.warn(`A message could not be handed back, and is abandoned: ${messageOf(error)}`, {
        id: next.id,
      });
      return { kind: 'retry' };
    }
  }
}
