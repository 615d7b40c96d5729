import { HttpException, ServiceUnavailableException } from '@nestjs/common';
import { messageOf } from '#runtime';
import type { Reading } from './api.js';

/** Cosmos DB calls outlast any outage, so a caller waits only this long before it takes the old value. */
const PATIENCE_MS = 1500;

/** A value that is read only when someone asks for it, and then once for all who ask. */
export class SharedRead<T> {
  private last?: { value: T; at: number };
  private failure?: unknown;
  private triedAt = -Infinity;
  private reading?: Promise<void>;
  private expired = false;

  /** @param restMs How long after one read the next may start. */
  constructor(
    private readonly read: () => Promise<T>,
    private readonly restMs: (value?: T) => number,
  ) {}

  /** Throws where there is no value yet, or where the read ended in an `HttpException`. */
  async get(): Promise<Reading<T>> {
    if (!this.reading && (this.expired || performance.now() - this.triedAt >= this.restMs(this.last?.value)))
      this.start();
    await this.reading;
    if (this.failure instanceof HttpException) throw this.failure;
    const problem = this.failure === undefined ? undefined : messageOf(this.failure);
    if (!this.last) throw new ServiceUnavailableException(problem ?? 'Still reading the status container.');
    return {
      value: this.last.value,
      ageSeconds: Math.round((performance.now() - this.last.at) / 1000),
      problem,
    };
  }

  /** Makes the next caller read again. */
  expire(): void {
    this.expired = true;
  }

  private start(): void {
    this.expired = false;
    // Callers wait on this, not on the read, so that an outage piles up none of them.
    this.reading = new Promise((resolve) => {
      const timer = setTimeout(resolve, PATIENCE_MS).unref();
      void this.read()
        .then(
          (value) => {
            this.last = { value, at: performance.now() };
            this.failure = undefined;
          },
          (error: unknown) => (this.failure = error),
        )
        .finally(() => {
          this.triedAt = performance.now();
          this.reading = undefined;
          clearTimeout(timer);
          resolve();
        });
    });
  }
}
