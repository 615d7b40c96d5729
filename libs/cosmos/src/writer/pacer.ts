import { BATCH_OPERATIONS } from './batch-body.js';

/** What one request came to. */
export interface BatchResult {
  sent: number;
  /** The RU that `spend` set aside for it. */
  estimate: number;
  accepted: number;
  charge: number;
  throttled: number;
  /** The longest wait that its 429s asked for. */
  retryAfterMs: number;
}

/* The constants were fitted in the simulation of pacer.fixture.ts. A gain is the rate's growth in a second. */

const FIRST_RATE = 1000;
const MIN_RATE = 20;
const BATCH_SECONDS = 0.1;
/** The rate gains GAIN of what was accepted and loses LOSS of what was throttled. They meet below 1% throttled. */
const GAIN = 0.018;
const LOSS = 2.7;
/** While looking for the limit: before the first 429, and after it. */
const PROBING_GAIN = { bold: 6, careful: 2.5 };
/** A 429 puts the rate within these shares of what has lately got through. */
const AFTER_THROTTLE = { least: 0.89, most: 0.97 };
const USUAL_CALM_MS = { least: 400, most: 2000 };
/** A fall to this share of the best rate is no longer taken for the limit. */
const LONG_RETREAT = 0.2;

function clamp(value: number, least: number, most: number): number {
  return Math.max(least, Math.min(most, value));
}

/**
 * Finds the RU/s that one physical partition gives us, without being told, and spaces requests to match.
 * It keeps touching the limit, so no RU goes unused and few operations are throttled.
 * Times are in milliseconds, and always passed in.
 */
export class Pacer {
  /** RU/s offered. */
  private rate = FIRST_RATE;
  /** RU of one operation. */
  private cost = 10;
  private credit = 0;
  private creditedAt: number;
  private waitedAt = -Infinity;
  private closedUntil = -Infinity;
  /** The wait that the last answer imposed. */
  private closedMs = 0;

  /** RU accepted over about the last second, and in all. */
  private recent = FIRST_RATE / 5;
  private recentAt: number;
  private everUsed = 0;
  /** The best of `recent` since the last probe. */
  private best = 0;
  private lastThrottle?: { at: number; everUsed: number };

  /** While looking for the limit, the rate at which to stop looking. */
  private probeTo: number | undefined = Infinity;
  /** The share of operations throttled in the last few requests. */
  private pressure = 0;
  /** Time spent held back since throttling last slowed us, and how long that usually lasts. */
  private calmMs = 0;
  private usualCalmMs = USUAL_CALM_MS.least;

  constructor(now: number) {
    this.creditedAt = this.recentAt = now;
  }

  get batchSize(): number {
    return clamp(Math.round(this.operationsPerSecond * BATCH_SECONDS), 1, BATCH_OPERATIONS);
  }

  get operationsPerSecond(): number {
    return this.rate / this.cost;
  }

  /** Milliseconds until the next request may go. Ask only when one is ready. */
  wait(now: number): number {
    const earned = (this.rate * (now - this.creditedAt)) / 1000;
    this.credit = Math.min(this.rate * BATCH_SECONDS * 2, this.credit + earned);
    this.creditedAt = now;
    const wait = Math.max(0, (-this.credit / this.rate) * 1000, this.closedUntil - now);
    if (wait > 0) this.waitedAt = now + wait;
    return wait;
  }

  /** Books a request, and returns its estimated charge. */
  spend(operations: number): number {
    this.credit -= operations * this.cost;
    return operations * this.cost;
  }

  observe(now: number, result: BatchResult): void {
    const { sent, estimate, accepted, throttled } = result;
    // Time without work, or without answers, says nothing about the limit.
    if (accepted + throttled === 0) return;
    const elapsed = Math.min(now - this.recentAt, this.closedMs + (estimate / this.rate) * 2000);
    // A rate that holds nothing back has not been tested, so only one that does may grow.
    const heldBack = this.waitedAt > this.recentAt - 200;
    const mostlyThrottled = throttled * 2 > sent;
    this.closedMs = mostlyThrottled ? result.retryAfterMs : 0;
    this.closedUntil = Math.max(this.closedUntil, now + this.closedMs);
    const used = this.measure(now, elapsed, result);

    if (this.rate >= (this.probeTo ?? 0)) this.probeTo = undefined;
    if (this.probeTo && this.pressure < (this.probeTo === Infinity ? 0.15 : 0.55)) {
      if (heldBack && !mostlyThrottled)
        this.rate += used * PROBING_GAIN[this.lastThrottle ? 'careful' : 'bold'];
    } else if (throttled > 0) {
      this.slowDown(GAIN * used - LOSS * throttled * this.cost, accepted > 0);
    } else if (heldBack) {
      this.calmMs += Math.min(elapsed, 1000);
      // The longer a 429 is overdue, the likelier it is that the limit lies well above us.
      this.rate += used * Math.min(1, GAIN * Math.max(1, this.calmMs / this.usualCalmMs) ** 2.5);
    }
  }

  /** Takes in an answer, and returns the RU that it used. */
  private measure(
    now: number,
    elapsed: number,
    { sent, estimate, accepted, charge, throttled }: BatchResult,
  ): number {
    // Emulators charge nothing.
    const used = Math.max(charge, accepted);
    this.recent = this.recent * Math.exp(-elapsed / 1000) + used;
    this.recentAt = now;
    this.everUsed += used;
    if (accepted > 0) {
      this.cost += (used / accepted - this.cost) * (this.probeTo ? 1 : 0.2);
      this.credit += (estimate * accepted) / sent - used;
    }
    // A partition that happens to be busy at our first knock has not shown its limit.
    if (this.everUsed > FIRST_RATE * BATCH_SECONDS) this.pressure += (throttled / sent - this.pressure) * 0.4;
    const last = this.lastThrottle ?? { at: -Infinity, everUsed: 0 };
    const seconds = (now - last.at) / 1000;
    if (throttled > 0 && seconds > BATCH_SECONDS * 1.5) {
      // From one 429 to another the partition saved nothing up, so it gives at least what got through in between.
      if (this.probeTo) this.recent = Math.max(this.recent, (this.everUsed - last.everUsed) / seconds);
      this.lastThrottle = { at: now, everUsed: this.everUsed };
    }
    this.best = Math.max(this.best, this.recent);
    return used;
  }

  private slowDown(change: number, someAccepted: boolean): void {
    const { rate, recent, calmMs } = this;
    if (calmMs > 0)
      this.usualCalmMs += (clamp(calmMs, USUAL_CALM_MS.least, USUAL_CALM_MS.most) - this.usualCalmMs) * 0.17;
    this.calmMs = 0;
    this.probeTo = undefined;
    const least = Math.max(MIN_RATE, Math.min(rate, recent * AFTER_THROTTLE.least));
    this.rate = clamp(rate + change, least, recent * AFTER_THROTTLE.most);
    // Some throttling goes on however slowly we send, as when another client saturates the partition.
    // Yielding to it would bring the job to a halt, so after a long retreat we look for the limit again.
    if (someAccepted && this.rate < this.best * LONG_RETREAT) {
      this.probeTo = this.best * 3;
      this.best = 0;
    } else if (!someAccepted && recent < MIN_RATE) {
      // Nothing has got through for seconds, so what we knew of the limit is void.
      this.probeTo = Infinity;
      this.best = this.pressure = 0;
    }
  }
}
