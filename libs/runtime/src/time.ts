import { setMaxListeners } from 'node:events';

/** Resolves after `ms`, or as soon as `signal` aborts. It never rejects. */
export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  // Many waits may share a signal, and each removes its listener.
  if (signal) setMaxListeners(0, signal);
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const timer = setTimeout(wake, ms);
    signal?.addEventListener('abort', wake);
  });
}

/** The wait before retry number `attempt` (from 0): doubling from `baseMs` up to `maxMs`, with jitter. */
export function backoff(attempt: number, baseMs = 100, maxMs = 5000): number {
  return Math.min(maxMs, baseMs * 2 ** attempt) * (0.5 + Math.random() / 2);
}

/** Settles like `promise`, or rejects with the signal's reason as soon as it aborts. The work itself goes on. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  setMaxListeners(0, signal);
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort, { once: true });
    void promise.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Runs `step` until `signal` aborts, resting in between. A step that throws is given to `onError`. */
export async function repeat(
  step: () => Promise<unknown>,
  restMs: () => number,
  signal: AbortSignal,
  onError: (error: Error) => void,
): Promise<void> {
  while (!signal.aborted) {
    await abortable(step(), signal).catch((error: Error) => signal.aborted || onError(error));
    await sleep(restMs(), signal);
  }
}
