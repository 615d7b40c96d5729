import type { Job } from '#contracts';
import type { CosmosAccount } from '#jobs';
import { formatCount, UsageError } from '#runtime';
import type { Settings } from '#settings';
import { JobView, type StatusStore } from '#status';
import { openAccount } from '../connect.js';
import { findJobView } from '../find-job.js';
import { followJob } from '../follow.js';
import { EXIT, type Invocation } from '../invocation.js';
import { exitCodeOf, printJob } from '../job-report.js';
import { printJson, printLine, printTable } from '../output.js';

/** The tracker's totals serve for a job that it has closed; any other is counted from its files. */
async function rowOf(
  store: StatusStore,
  job: Job,
): Promise<NonNullable<Job['summary']> & Record<'source' | 'database' | 'container' | 'startedAt', string>> {
  const view = new JobView(store, job);
  if (job.open || !job.summary) await view.refreshFiles();
  const summary = (!job.open && job.summary) || view.summary();
  const { source, target } = job.spec;
  return {
    ...summary,
    source,
    database: target.database,
    container: target.container,
    startedAt: new Date(job.startedAt).toISOString(),
  };
}

async function listJobs(account: CosmosAccount, settings: Settings): Promise<void> {
  const jobs = [];
  for (const store of await account.findStores(settings.statusContainer, settings.database)) {
    for (const job of await store.listJobs()) jobs.push(await rowOf(store, job));
  }
  if (settings.json) return printJson({ jobs });
  if (jobs.length === 0) return printLine('No jobs.');
  printTable([
    ['JOB', 'STATE', 'STARTED (UTC)', 'FILES', 'RECORDS', 'REJECTED', 'TARGET', 'SOURCE'],
    ...jobs.map((job) => [
      job.job,
      job.state,
      job.startedAt.slice(0, 16).replace('T', ' '),
      `${formatCount(job.filesByState.done)}/${formatCount(job.files)}`,
      formatCount(job.read),
      formatCount(job.rejected),
      `${job.database}/${job.container}`,
      job.source,
    ]),
  ]);
}

export async function runStatus({ args: [id], settings }: Invocation): Promise<number> {
  if (settings.wait && !id) throw new UsageError('--wait needs a job.');
  const account = await openAccount(settings, settings.wait ? 'load' : 'command');
  if (!id) {
    await listJobs(account, settings);
    return EXIT.ok;
  }
  const view = await findJobView(account, settings, id);
  if (settings.wait) await followJob(account.cosmos, view);

  const summary = await printJob(account.cosmos, view, {
    ...settings,
    files: settings.files || settings.json,
  });
  return settings.wait ? exitCodeOf(summary) : EXIT.ok;
}
