import { setImmediate } from 'node:timers/promises';
import type { ServiceBusReceivedMessage, ServiceBusReceiver } from '@azure/service-bus';
import { backoff, messageOf, sleep } from '#runtime';
import type { Delivery, Settlement } from '../inbox.js';
import { instantNow, Lease, type Instant } from '../lease.js';
import type { Connection } from './connection.js';
import { codeOf } from './faults.js';
import { planLock, type LockPlan } from './lock-duration.js';
import { renewLock } from './sdk-internals.js';
import type { Entity } from './session.js';

const RENEWAL_RETRY_MS = 1000;
const SETTLE_ATTEMPTS = 5;
/** Service Bus refuses a longer dead-letter reason or description. */
const MAX_REASON_LENGTH = 4096;

/** A received message, whose lock is renewed until it is settled or can no longer be vouched for. */
export class LockedMessage implements Delivery {
  readonly id: string;
  readonly body: unknown;
  readonly redeliveries: number;
  /** Names the message across its deliveries. */
  readonly sequence: string;
  readonly lease = new Lease();
  readonly checked?: Promise<void>;
  private readonly plan: LockPlan;
  private renewal?: NodeJS.Timeout;
  private expiry?: NodeJS.Timeout;
  private settling = false;
  private released = false;

  constructor(
    readonly message: ServiceBusReceivedMessage,
    private readonly entity: Entity,
    private readonly connection: Connection,
    private readonly onRelease: () => void,
  ) {
    this.id = String(message.messageId ?? '');
    this.sequence = String(message.sequenceNumber);
    this.body = message.body;
    this.redeliveries = message.deliveryCount ?? 0;
    this.plan = planLock(Number(message.enqueuedTimeUtc), Number(message.lockedUntilUtc), Date.now());
    this.lease.lost.addEventListener('abort', () => this.lose('its deadline has passed.'));
    this.granted(instantNow());
    // Either the clocks differ, or the message lay in the socket while this process was stopped.
    if (Number(message.lockedUntilUtc) <= Date.now())
      this.checked = Promise.resolve().then(() => this.renew());
  }

  async settle(settlement: Settlement): Promise<void> {
    this.settling = true;
    try {
      for (let attempt = 1; ; attempt++) {
        // rhea gives neighbouring deliveries that are settled in one tick the first one's outcome. It writes its
        // frames between two immediates, so a settlement in an immediate of its own has no neighbour.
        await setImmediate();
        try {
          return await this.connection.request((session) =>
            this.dispose(session.receiver(this.entity), settlement),
          );
        } catch (error) {
          if (this.released || attempt === SETTLE_ATTEMPTS || codeOf(error) === 'MessageLockLost')
            throw error;
          await sleep(backoff(attempt), this.lease.lost);
        }
      }
    } finally {
      this.release();
    }
  }

  /** Asks the broker at once whether the lock still holds. */
  check(): void {
    this.renewIn(0);
  }

  /** The message has come again. Unless that is our own doing, this lock is gone. */
  supersede(): void {
    if (!this.settling) this.lose('the message was delivered again.');
  }

  lose(why: string): void {
    if (this.released) return;
    this.connection.logger.info(`The lock on a message is lost: ${why}`, { id: this.id });
    this.release();
    this.lease.revoke();
  }

  private dispose(receiver: ServiceBusReceiver, settlement: Settlement): Promise<void> {
    if (settlement.kind === 'done') return receiver.completeMessage(this.message);
    if (settlement.kind === 'retry') return receiver.abandonMessage(this.message);
    return receiver.deadLetterMessage(this.message, {
      deadLetterReason: settlement.reason.slice(0, MAX_REASON_LENGTH),
      deadLetterErrorDescription: settlement.description.slice(0, MAX_REASON_LENGTH),
    });
  }

  private granted(askedAt: Instant): void {
    if (this.released) return;
    const { holdsForMs } = this.plan;
    this.lease.extend({ monotonic: askedAt.monotonic + holdsForMs, wall: askedAt.wall + holdsForMs });
    const spent = instantNow().monotonic - askedAt.monotonic;
    clearTimeout(this.expiry);
    this.expiry = setTimeout(
      () => this.lose('it could not be renewed in time.'),
      Math.max(0, holdsForMs - spent),
    );
    this.renewIn(Math.max(0, this.plan.renewEveryMs - spent));
  }

  private renewIn(ms: number): void {
    clearTimeout(this.renewal);
    if (!this.released) this.renewal = setTimeout(() => void this.renew(), ms);
  }

  private async renew(): Promise<void> {
    const askedAt = instantNow();
    try {
      await this.connection.request((session) =>
        renewLock(session.receiver(this.entity), this.message, session.abortSignal),
      );
      this.granted(askedAt);
    } catch (error) {
      if (codeOf(error) === 'MessageLockLost') this.lose(messageOf(error));
      else this.renewIn(Math.min(RENEWAL_RETRY_MS, this.plan.renewEveryMs / 3));
    }
  }

  private release(): void {
    if (this.released) return;
    this.released = true;
    clearTimeout(this.renewal);
    clearTimeout(this.expiry);
    this.onRelease();
  }
}
