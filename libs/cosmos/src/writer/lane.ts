import { BATCH_BYTES } from './batch-body.js';
import { Pacer, type BatchResult } from './pacer.js';
import type { Write } from './write.js';

const REQUESTS_IN_FLIGHT = 8;
/** A lane queues about this much of its partition's time, which keeps checkpoints close behind the writes. */
const QUEUE_SECONDS = 2;
/** Until it is throttled, a partition has no RU to leave idle, and a long queue would only take memory. */
const UNTHROTTLED_BATCHES = 3;
const QUEUE_MIN = 8;
const QUEUE_MAX = 4000;

export interface LaneHost {
  /** How long a part batch waits for more. */
  readonly lingerMs: number;
  /** False when no connection is free; the host then pumps the lane once one is. */
  reserve(lane: Lane): boolean;
  /** Sends the writes and deals with each answer. It never rejects. */
  dispatch(lane: Lane, writes: Write[]): Promise<Omit<BatchResult, 'sent' | 'estimate'>>;
}

/** The queue of one physical partition: it cuts batches and lets them go at the partition's pace. */
export class Lane {
  /** Totals since the lane was made. */
  readonly totals = { charge: 0, sent: 0, throttled: 0 };
  /** Requests that failed as a whole, in a row. */
  failures = 0;
  private readonly pacer = new Pacer(performance.now());
  private queue: Write[] = [];
  private bytes = 0;
  private batchSize = this.pacer.batchSize;
  private limit = this.queueLimit();
  private inFlight = 0;
  /** When a part batch goes. */
  private dueAt = Infinity;
  private closedUntil = 0;
  private timer?: NodeJS.Timeout;
  private timerAt = Infinity;
  private waiters: (() => void)[] = [];

  constructor(
    readonly rangeId: string,
    private readonly host: LaneHost,
  ) {}

  get queued(): number {
    return this.queue.length;
  }

  /** Readers should wait until it has room. */
  get full(): boolean {
    return this.queue.length >= this.limit;
  }

  /** Its partition could take more than it is given. */
  get underfed(): boolean {
    return this.queue.length < this.batchSize;
  }

  add(write: Write): void {
    const hadBatch = this.hasBatch();
    this.bytes += write.doc.body.length;
    if (this.queue.push(write) === 1) this.sendBy(performance.now() + this.host.lingerMs);
    if (!hadBatch && this.hasBatch()) this.pump();
  }

  /** Puts a write that has waited already ahead of the rest. */
  addFirst(write: Write): void {
    this.bytes += write.doc.body.length;
    this.queue.unshift(write);
    this.sendBy(performance.now() + 1);
  }

  /** Lets what is queued go by this time, even as a part batch. */
  sendBy(time: number): void {
    if (this.queue.length === 0 || time >= this.dueAt) return;
    this.dueAt = time;
    this.wakeAt(time);
  }

  closeFor(ms: number): void {
    this.closedUntil = Math.max(this.closedUntil, performance.now() + ms);
  }

  whenRoom(wake: () => void): void {
    this.waiters.push(wake);
  }

  /** Gives up everything that is queued. */
  evacuate(): Write[] {
    clearTimeout(this.timer);
    this.timerAt = this.dueAt = Infinity;
    this.bytes = 0;
    this.wakeWaiters();
    return this.queue.splice(0);
  }

  pump(): void {
    while (this.queue.length > 0 && this.inFlight < REQUESTS_IN_FLIGHT) {
      const now = performance.now();
      const readyAt = Math.max(this.closedUntil, this.hasBatch() ? 0 : this.dueAt);
      const wait = readyAt > now ? readyAt - now : this.pacer.wait(now);
      if (wait > 0) {
        this.wakeAt(now + wait);
        break;
      }
      if (!this.queue[0].owner.mayWrite()) this.dropAbandoned();
      else if (this.host.reserve(this)) void this.send(this.cut());
      else break;
      if (this.queue.length === 0) this.dueAt = Infinity;
    }
    if (this.waiters.length > 0 && this.queue.length < this.limit * 0.8) this.wakeWaiters();
  }

  private hasBatch(): boolean {
    return this.queue.length >= this.batchSize || this.bytes >= BATCH_BYTES;
  }

  private queueLimit(): number {
    const most = this.totals.throttled > 0 ? QUEUE_MAX : this.batchSize * UNTHROTTLED_BATCHES;
    return Math.max(QUEUE_MIN, Math.min(most, this.pacer.operationsPerSecond * QUEUE_SECONDS));
  }

  private cut(): Write[] {
    const { queue } = this;
    const { lowPriority } = queue[0].owner;
    const most = Math.min(queue.length, this.batchSize);
    let bytes = queue[0].doc.body.length;
    let count = 1;
    for (; count < most; count++) {
      const { doc, owner } = queue[count];
      if (bytes + doc.body.length > BATCH_BYTES) break;
      if (owner !== queue[count - 1].owner && (owner.lowPriority !== lowPriority || !owner.mayWrite())) break;
      bytes += doc.body.length;
    }
    this.bytes -= bytes;
    return queue.splice(0, count);
  }

  private dropAbandoned(): void {
    this.queue = this.queue.filter((write) => !write.owner.abandoned);
    this.bytes = this.queue.reduce((sum, write) => sum + write.doc.body.length, 0);
  }

  private async send(writes: Write[]): Promise<void> {
    const sent = writes.length;
    const estimate = this.pacer.spend(sent);
    this.inFlight++;
    const { accepted, charge, throttled, retryAfterMs } = await this.host.dispatch(this, writes);
    this.inFlight--;
    this.totals.charge += charge;
    this.totals.sent += sent;
    this.totals.throttled += throttled;
    this.pacer.observe(performance.now(), { sent, estimate, accepted, charge, throttled, retryAfterMs });
    this.batchSize = this.pacer.batchSize;
    this.limit = this.queueLimit();
    this.pump();
  }

  private wakeAt(time: number): void {
    if (time >= this.timerAt) return;
    clearTimeout(this.timer);
    this.timerAt = time;
    this.timer = setTimeout(
      () => {
        this.timerAt = Infinity;
        this.pump();
      },
      Math.max(0, Math.ceil(time - performance.now())),
    );
  }

  /** The first to wake may fill the lane again, so each round starts with another. */
  private wakeWaiters(): void {
    const [first, ...rest] = this.waiters;
    this.waiters = [];
    for (const wake of rest) wake();
    first?.();
  }
}
