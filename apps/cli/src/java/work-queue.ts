import { drainQueue } from '#library';
import { EXIT, optionsOf, stopSignal, type Invocation } from '../invocation.js';
import { exitCodeOf, printJob } from '../job-report.js';
import { printJson } from '../output.js';
import { ProgressBar } from '../progress.js';

/** Works until every queued job has ended. The exit code is the worst job's. */
export async function workQueue(invocation: Invocation): Promise<number> {
  const { settings, logger } = invocation;
  const bar = new ProgressBar();
  const options = { ...optionsOf(invocation), ...bar.options, signal: stopSignal(invocation) };
  const { jobs, stopped } = await drainQueue(options).finally(bar.end);
  if (stopped) {
    logger.warn('Stopped before the end. The files stay queued for any worker.');
  } else if (jobs.length === 0) {
    logger.info(`No job is queued in ${settings.database}/${settings.statusContainer}. -queue queues one.`);
    if (settings.json) printJson({ jobs: 0 });
  }
  for (const job of jobs) printJob(job, settings);
  const codes = stopped ? [EXIT.failed] : jobs.map(exitCodeOf);
  return [EXIT.failed, EXIT.rejected].find((code) => codes.includes(code)) ?? EXIT.ok;
}
