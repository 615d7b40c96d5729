import type { Job, QueueAddress } from '#contracts';
import { IngesterModule } from '#ingester';
import {
  connectAccount,
  createAccount,
  queueOf,
  serviceBusOptions,
  untilAborted,
  type Context,
} from '#platform';
import { Application } from '#platform/nest';
import { required } from '#settings';
import { isSameQueue, JobView, type JobRepository } from '#jobs';
import { TrackerModule } from '#tracker';
import { summarize } from '../job-summary.js';
import { followJob } from '../progress.js';
import type { DrainOptions, DrainResult } from '../types.js';

/** Gives the function that returns, oldest first, the queued jobs that are open or were scanned since its last call. */
function watchJobs(repository: JobRepository, queue: QueueAddress): () => Promise<Job[]> {
  let before: Map<string, Job> | undefined;
  const isNews = ({ job, open, scan }: Job): boolean => {
    const known = before?.get(job);
    return (open && !known?.open) || (before !== undefined && known?.scan.number !== scan.number);
  };
  return async () => {
    const jobs = (await repository.listJobs()).jobs.filter((job) => isSameQueue(job.queue, queue)).reverse();
    const news = jobs.filter(isNews);
    before = new Map(jobs.map((job) => [job.job, job]));
    return news;
  };
}

export async function drainQueue(context: Context, options: DrainOptions): Promise<DrainResult> {
  const { settings, logger } = context;
  const database = required(settings, 'database');
  serviceBusOptions(context);
  // This account outlives the signal, as the jobs are reported after the workers have stopped.
  const account = createAccount(context, 'load');
  try {
    const { repository, nextJobs, first } = await untilAborted(context, async () => {
      await connectAccount(account, 'load');
      const [repository] = await account.findRepositories(settings.statusContainer, database);
      const nextJobs = repository && watchJobs(repository, queueOf('service-bus', settings));
      return { repository, nextJobs, first: nextJobs ? await nextJobs() : [] };
    });
    const result: DrainResult = { jobs: [], stopped: first.length > 0 };
    if (first.length === 0) return result;

    const app = await Application.start([IngesterModule, TrackerModule], {
      ...context,
      role: 'load',
      via: 'service-bus',
    });
    const views = new Map<string, JobView>();
    const follow = async (): Promise<void> => {
      for (let jobs = first; jobs.length > 0; jobs = await nextJobs()) {
        for (const { job } of jobs) {
          const view = await JobView.open(repository, job);
          if (!view || app.lifetime.signal.aborted) continue;
          views.set(job, view);
          await followJob(account.cosmos, view, options, app.lifetime, logger);
        }
      }
      result.stopped = app.lifetime.signal.aborted;
    };
    await app.run(follow, async () => {
      for (const view of views.values())
        result.jobs.push(await summarize(account.cosmos, view, context.settings));
    });
    return result;
  } finally {
    await account.cosmos.close();
  }
}
