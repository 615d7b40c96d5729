import type { DeadLetter, QueueName } from '#queue';
import { MAX_DELIVERIES } from '../../libs/queue/src/base-broker.js';
import type { Settlement } from '../../libs/queue/src/inbox.js';
import type { Process } from './scheduler.js';
import type { Simulation } from './simulation.js';

const DUPLICATE_WINDOW_MS = 600_000;

export interface Message {
  id: string;
  json: string;
  redeliveries: number;
  enqueuedAt: number;
}

export interface Lock {
  message: Message;
  until: number;
}

export interface Receiver {
  process: Process;
  credit: number;
  onLock: (lock: Lock) => void;
}

/** A peek-lock queue that keeps no order. */
export class BusQueue {
  readonly deadLetters = new Set<DeadLetter>();
  readonly receivers = new Set<Receiver>();
  /** Those that are late or locked included. */
  readonly messages = new Set<Message>();
  /** Hears of the messages that the broker dead-letters by itself. */
  onGivenUp?: (letter: DeadLetter) => void;
  private readonly ready: Message[] = [];
  private readonly locks = new Set<Lock>();
  private readonly seenAt = new Map<string, number>();

  constructor(
    private readonly simulation: Simulation,
    readonly lockMs: number,
    private readonly dropsDuplicates: boolean,
  ) {}

  add(id: string, json: string): void {
    const { simulation } = this;
    const duplicate = simulation.now - (this.seenAt.get(id) ?? -Infinity) < DUPLICATE_WINDOW_MS;
    simulation.detail(() => `${duplicate ? 'dropped' : 'queued'} ${id} ${json}`);
    if (duplicate) return;
    if (this.dropsDuplicates) this.seenAt.set(id, simulation.now);
    const message = { id, json, redeliveries: 0, enqueuedAt: simulation.serverDate };
    this.messages.add(message);
    const lateMs = simulation.strikes('lateMessage') ? simulation.between(0, 30_000) : 0;
    simulation.after(lateMs, undefined, () => this.offer(message));
  }

  deliver(): void {
    const { simulation, ready } = this;
    while (ready.length > 0) {
      const willing = [...this.receivers].filter(({ process, credit }) => process.alive && credit > 0);
      if (willing.length === 0) return;
      const receiver = simulation.dice.pick(willing);
      const [message] = ready.splice(simulation.between(0, ready.length - 1), 1);
      const lock = { message, until: simulation.now + this.lockMs };
      this.locks.add(lock);
      this.watch(lock);
      if (simulation.strikes('vanishingLock'))
        simulation.after(simulation.between(0, 5000), undefined, () => this.settle(lock, { kind: 'retry' }));
      simulation.detail(() => `${receiver.process.name} receives ${message.id}`);
      receiver.credit--;
      receiver.onLock(lock);
    }
  }

  /** False where the lock is lost. */
  renew(lock: Lock): boolean {
    lock.until = this.simulation.now + this.lockMs;
    return this.locks.has(lock);
  }

  /** False where the lock is lost. */
  settle(lock: Lock, settlement: Settlement): boolean {
    const { message } = lock;
    if (!this.locks.delete(lock)) return false;
    this.simulation.detail(() => `${settlement.kind} ${message.id}`);
    if (settlement.kind === 'done') this.messages.delete(message);
    else if (settlement.kind === 'dead-letter') this.bury(message, settlement.reason, settlement.description);
    else if (++message.redeliveries < MAX_DELIVERIES) this.offer(message);
    else this.giveUp(message, 'MaxDeliveryCountExceeded');
    return true;
  }

  /** Dead-letters one message, as if its last delivery had lost its lock or its time to live were over. */
  expireOne(): void {
    const [lock] = this.locks;
    if (this.ready.length > 0) this.giveUp(this.ready.pop()!, 'TTLExpiredException');
    else if (this.locks.delete(lock)) this.giveUp(lock.message, 'MaxDeliveryCountExceeded');
  }

  private offer(message: Message): void {
    this.ready.push(message);
    this.deliver();
  }

  private watch(lock: Lock): void {
    const leftMs = lock.until - this.simulation.now;
    if (leftMs < 1) this.settle(lock, { kind: 'retry' });
    else if (this.locks.has(lock)) this.simulation.after(leftMs, undefined, () => this.watch(lock));
  }

  private giveUp(message: Message, reason: string): void {
    const letter = this.bury(message, reason, '');
    this.simulation.note(`the broker gives up on a message: ${reason}`);
    this.onGivenUp?.(letter);
  }

  private bury(message: Message, reason: string, description: string): DeadLetter {
    const { id, json, redeliveries, enqueuedAt } = message;
    const body: unknown = JSON.parse(json);
    const letter = { id, body, reason, description, redeliveries, enqueuedAt: new Date(enqueuedAt) };
    this.messages.delete(message);
    this.deadLetters.add(letter);
    return letter;
  }
}

export type Bus = Record<QueueName, BusQueue>;
