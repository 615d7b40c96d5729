import { fileStatusId, type Job } from '#contracts';
import { removeObsoleteLetters, retryFiles, type JobView, type Means } from '#jobs';
import type { Broker } from '#queue';
import { messageOf, type Logger } from '#runtime';

export interface RetryParts extends Required<Means> {
  broker: Broker;
  logger: Logger;
}

/** What to do instead, where a job's files cannot be queued again from this process. */
export function whyNoRetry({ job, queue, control }: Job, isOwn: boolean): string | undefined {
  if (!isOwn && queue.kind === 'import') {
    return (
      'This job runs inside an import process, whose queue cannot be reached from here. ' +
      'Run the same import command again: it retries what failed and skips what is done.'
    );
  }
  if (!isOwn)
    return `This job is on Service Bus. Use its tracker’s dashboard, or run "cosmos-ingest dlq retry --job ${job}".`;
  if (control === 'run') return undefined;
  const state = { pause: 'paused', halt: 'stopped', cancel: 'cancelled' }[control];
  return `The job is ${state}. Run "cosmos-ingest resume ${job}" first.`;
}

/** Queues a job's failed files again, or the one with this id, and removes their dead letters. Returns how many. */
export async function retryFailed(parts: RetryParts, view: JobView, id?: string): Promise<number> {
  const { broker, logger } = parts;
  const { job } = view.job;
  const retried = await retryFiles(view, ({ file }) => id === undefined || fileStatusId(file) === id, parts);
  if (retried.length === 0) return 0;
  logger.info(`Failed files queued again from the dashboard: ${retried.length}.`, { job });
  await removeObsoleteLetters(broker, [view]).catch((error: unknown) =>
    logger.warn(`Their dead letters stay behind: ${messageOf(error)}`, { job }),
  );
  return retried.length;
}
