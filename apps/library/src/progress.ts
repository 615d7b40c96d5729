import { hasEnded, type Heartbeat } from '#contracts';
import type { Cosmos } from '#cosmos';
import { isIndexDue, MAX_LAG, reconcile, activityOf, type JobView } from '#jobs';
import { sleep, type Lifetime, type Logger } from '#runtime';
import type { ProgressOptions } from './types.js';

const HEARTBEATS_MS = 2000;
const POLL_MS = 500;

/** Reports a job's progress from a view that someone else keeps fresh. Returns the function that ends it. */
export function reportProgress(view: JobView, options: ProgressOptions, lifetime: Lifetime): () => void {
  const { onProgress, progressIntervalMs = 500 } = options;
  if (!onProgress) return () => undefined;
  let heartbeats: Heartbeat[] = [];
  let reading: Promise<unknown> | undefined;
  const report = (): void => {
    try {
      const summary = view.summary();
      onProgress({ ...summary, ...activityOf(summary, heartbeats) });
    } catch (error) {
      lifetime.fail(error as Error);
    }
  };
  const listen = (): void => {
    reading ??= view.repository
      .readHeartbeats(view.job.job)
      .then(
        (found) => (heartbeats = found),
        () => undefined,
      )
      .finally(() => (reading = undefined));
  };
  const timers = [
    setInterval(report, progressIntervalMs).unref(),
    setInterval(listen, HEARTBEATS_MS).unref(),
  ];
  return () => {
    if (timers.length === 0) return;
    timers.splice(0).forEach(clearInterval);
    heartbeats = [];
    report();
  };
}

/** Follows a job in the status container until it ends, or until the lifetime does. */
export async function followJob(
  cosmos: Cosmos,
  view: JobView,
  options: ProgressOptions,
  lifetime: Lifetime,
  logger: Logger,
): Promise<void> {
  const endProgress = reportProgress(view, options, lifetime);
  lifetime.signal.addEventListener('abort', endProgress);
  let foundAt = performance.now();
  let told: string | undefined;
  try {
    for (let summary = view.summary(); !hasEnded(summary); summary = view.summary()) {
      const trouble = summary.filesByState.failed === 0 ? summary.error : undefined;
      if (trouble && trouble !== told) logger.warn((told = trouble));
      // A job with many files is asked about less often.
      await sleep(POLL_MS + view.size / 20, lifetime.signal);
      if (lifetime.signal.aborted) return;
      if (await view.refresh()) foundAt = performance.now();
      if (view.job.forgotten || performance.now() - foundAt > MAX_LAG * 1000)
        throw new Error(`The status of job ${view.job.job} was deleted.`);
      // A tracker that signs in with Entra ID may not put the index back.
      if (isIndexDue(view.job)) await reconcile(view, { cosmos });
    }
  } finally {
    lifetime.signal.removeEventListener('abort', endProgress);
    endProgress();
  }
  if (isIndexDue(view.job)) await reconcile(view, { cosmos });
}
