import { UnsupportedFormatError, type Job } from '#contracts';
import { withAccount, type Context } from '#platform';
import { Lifetime } from '#runtime';
import { JobView, type JobRepository } from '#jobs';
import { findJobView } from '../find-job.js';
import { placeOf, summarize } from '../job-summary.js';
import { followJob } from '../progress.js';
import type { JobSummary, ListedJob, StatusOptions, WaitOptions } from '../types.js';

/** The tracker's totals serve for a job that it has closed; any other is counted from its files. */
async function listed(repository: JobRepository, job: Job): Promise<ListedJob> {
  const view = new JobView(repository, job);
  if (job.open || !job.summary) await view.refreshFiles();
  const summary = (!job.open && job.summary) || view.summary();
  return { ...summary, ...placeOf(view), startedAt: new Date(job.startedAt).toISOString() };
}

export function listJobs(context: Context): Promise<ListedJob[]> {
  const { statusContainer, database } = context.settings;
  return withAccount(context, 'command', async (account) => {
    const jobs: ListedJob[] = [];
    for (const repository of await account.findRepositories(statusContainer, database)) {
      const found = await repository.listJobs();
      for (const job of found.jobs) jobs.push(await listed(repository, job));
      for (const job of found.unsupported)
        context.logger.warn(new UnsupportedFormatError(`The job ${job}`).message, { job });
    }
    return jobs;
  });
}

export function getJob(context: Context, { job }: StatusOptions): Promise<JobSummary> {
  const { settings } = context;
  return withAccount(context, 'command', async (account) =>
    summarize(account.cosmos, await findJobView(account, settings, job), settings),
  );
}

export async function waitForJob(context: Context, options: WaitOptions): Promise<JobSummary> {
  const { settings, logger } = context;
  const lifetime = new Lifetime(context.signal);
  try {
    return await withAccount(context, 'load', async (account) => {
      const view = await findJobView(account, settings, options.job);
      await followJob(account.cosmos, view, options, lifetime, logger);
      lifetime.signal.throwIfAborted();
      return summarize(account.cosmos, view, settings);
    });
  } finally {
    lifetime.end();
  }
}
