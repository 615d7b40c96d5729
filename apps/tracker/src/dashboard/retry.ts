import { fileStatusId, type Job } from '#contracts';
import { deadFileOf, retryFailed } from '#jobs';
import type { Broker } from '#queue';
import { messageOf, type Logger } from '#runtime';
import { taskKey, type JobView } from '#status';

/** What to do instead, where a job's files cannot be queued again from this process. */
export function whyNoRetry({ job, via, control }: Job, isOwn: boolean): string | undefined {
  if (!isOwn && via === 'import') {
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
export async function retryFiles(
  broker: Broker,
  view: JobView,
  logger: Logger,
  id?: string,
): Promise<number> {
  const failed = [...view.files()].filter(
    ({ state, file }) => state === 'failed' && (id === undefined || fileStatusId(file) === id),
  );
  const { job, run } = view.job;
  const retried = await retryFailed(broker, view, failed);
  if (retried === 0) return 0;
  logger.info(`Failed files queued again from the dashboard: ${retried}.`, { job });

  const byPath = new Map(failed.map((file) => [file.file.path, file]));
  await broker
    .takeDeadLetters('files', (letter) => {
      const { task } = deadFileOf(letter);
      if (task?.job !== job || task.run !== run) return Promise.resolve(false);
      // A file that has failed again already keeps its new letter. A split file's first message has no part.
      const replaced = byPath
        .get(task.file.path)
        ?.tasks.some(
          ({ part, attempt }) =>
            (!task.part || taskKey(part) === taskKey(task.part)) && task.attempt <= attempt,
        );
      return Promise.resolve(replaced === true);
    })
    .catch((error: unknown) => logger.warn(`Their dead letters stay behind: ${messageOf(error)}`, { job }));
  return retried;
}
