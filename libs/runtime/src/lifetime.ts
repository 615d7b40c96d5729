import { once } from 'node:events';
import { AbortError } from './errors.js';
import { abortable } from './time.js';

/** Says when long-running work should stop: when its caller's signal aborts, or after a fatal error. */
export class Lifetime {
  private readonly controller = new AbortController();
  readonly signal = this.controller.signal;
  /** The first fatal error. */
  failure?: Error;

  constructor(private readonly outer?: AbortSignal) {
    if (outer?.aborted) this.end();
    else outer?.addEventListener('abort', this.end);
  }

  readonly fail = (error: Error): void => {
    this.failure ??= error;
    this.end();
  };

  readonly end = (): void => {
    this.outer?.removeEventListener('abort', this.end);
    this.controller.abort(this.failure ?? new AbortError(this.outer));
  };

  /** Waits for `work`, or until it is time to stop. An error in it is fatal. */
  async attend(work: Promise<unknown>): Promise<void> {
    await abortable(work, this.signal).catch((error: Error) => this.signal.aborted || this.fail(error));
  }

  async ended(): Promise<void> {
    // Waiting for a signal does not by itself keep a process alive.
    const keepAlive = setInterval(() => undefined, 60_000);
    if (!this.signal.aborted) await once(this.signal, 'abort');
    clearInterval(keepAlive);
  }

  throwIfFailed(): void {
    if (this.failure) throw this.failure;
  }
}
