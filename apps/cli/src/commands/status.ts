import { getJob, listJobs, waitForJob, type ListedJob } from '#library';
import { formatCount, UsageError } from '#runtime';
import type { Settings } from '#settings';
import { EXIT, optionsOf, type Invocation } from '../invocation.js';
import { exitCodeOf, printJob } from '../job-report.js';
import { printJson, printLine, printTable } from '../output.js';
import { ProgressBar } from '../progress.js';

function printJobs(jobs: ListedJob[], settings: Settings): void {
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

export async function runStatus(invocation: Invocation): Promise<number> {
  const [job] = invocation.args;
  const settings = { ...invocation.settings, files: invocation.settings.files || invocation.settings.json };
  const options = optionsOf({ ...invocation, settings });
  if (settings.wait) {
    if (!job) throw new UsageError('--wait needs a job.');
    const bar = new ProgressBar();
    const summary = await waitForJob({ ...options, ...bar.options, job }).finally(bar.end);
    printJob(summary, settings);
    return exitCodeOf(summary);
  }
  if (job) printJob(await getJob({ ...options, job }), settings);
  else printJobs(await listJobs(options), settings);
  return EXIT.ok;
}
