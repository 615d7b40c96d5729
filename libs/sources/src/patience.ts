import { AccessError, backoff, messageOf, sleep, SILENT, type Logger } from '#runtime';
import { refusalOf } from './storage-access.js';

export interface Patience {
  /** A server that is silent for this long, while we wait for it, is asked again. */
  stallMs: number;
  /** Asking again ends after this long without progress. */
  giveUpMs: number;
  /** Hears of each retry. */
  logger?: Logger;
  /** Ends every attempt, for good. */
  closed?: AbortSignal;
}

export const DEFAULT_PATIENCE: Patience = { stallMs: 30_000, giveUpMs: 180_000 };

/**
 * Repeats `attempt` through network faults, stalls and a busy service. Other answers of the service are thrown
 * as they come. An attempt must end when its signal aborts, and calls `progress` whenever data arrives.
 */
export async function patiently<T>(
  what: string,
  { stallMs, giveUpMs, logger = SILENT, closed }: Patience,
  attempt: (stalled: AbortSignal, progress: () => void) => Promise<T>,
  stop?: AbortSignal,
): Promise<T> {
  let failures = 0;
  let failingSince = 0;
  for (;;) {
    stop?.throwIfAborted();
    closed?.throwIfAborted();
    const stalled = new AbortController();
    const abort = (): void => stalled.abort();
    const timer = setTimeout(abort, stallMs);
    closed?.addEventListener('abort', abort);
    try {
      return await attempt(stalled.signal, () => {
        failures = 0;
        timer.refresh();
      });
    } catch (error) {
      stop?.throwIfAborted();
      closed?.throwIfAborted();
      const { status = 0, code } = refusalOf(error);
      const final = status >= 300 && status < 500 && status !== 408 && status !== 429;
      if (final || error instanceof AccessError) throw error;
      const cause = stalled.signal.aborted
        ? 'the server went silent'
        : status >= 400
          ? code
          : messageOf(error);
      if (failures === 0) failingSince = performance.now();
      // eslint-disable-next-line preserve-caught-error -- the SDK's error holds the request, SAS included
      if (performance.now() - failingSince >= giveUpMs) throw new Error(`Gave up ${what}: ${cause}`);
      logger.debug(`Still ${what} after a fault: ${cause}`);
    } finally {
      clearTimeout(timer);
      closed?.removeEventListener('abort', abort);
    }
    await sleep(backoff(failures++, 20), stop ?? closed);
  }
}
