import {
  cancelJob,
  forgetJobs,
  limitJob,
  pauseJob,
  resumeJob,
  type ControlResult,
  type JobOptions,
} from '#library';
import { formatCount } from '#runtime';
import { resolveSettings } from '#settings';
import { EXIT, optionsOf, type Invocation } from '../invocation.js';
import { printJson, printLine } from '../output.js';

async function control(
  invocation: Invocation,
  change: (options: JobOptions) => Promise<ControlResult>,
): Promise<ControlResult> {
  const result = await change({ ...optionsOf(invocation), job: invocation.args[0] });
  const { job, state } = result;
  if (invocation.settings.json) printJson({ job, state });
  else printLine(`Job ${job}: ${state}.`);
  return result;
}

export async function runPause(invocation: Invocation): Promise<number> {
  await control(invocation, pauseJob);
  return EXIT.ok;
}

export async function runCancel(invocation: Invocation): Promise<number> {
  await control(invocation, cancelJob);
  return EXIT.ok;
}

export async function runResume(invocation: Invocation): Promise<number> {
  const { logger } = invocation;
  const { state, via } = await control(invocation, resumeJob);
  if (state === 'failed') logger.info('To retry its failed files, use "dlq retry" or run the load again.');
  else if (state !== 'completed' && via === 'import')
    logger.info('If its import is no longer running, run that command again.');
  return EXIT.ok;
}

export async function runLimit(invocation: Invocation): Promise<number> {
  const [job, figure] = invocation.args;
  const { maxRu } = figure ? resolveSettings('limit', { maxRu: [figure] }, {}) : invocation.settings;
  const settings = { ...invocation.settings, maxRu };
  const result = await limitJob({ ...optionsOf({ ...invocation, settings }), job });
  if (settings.json) printJson(result);
  else printLine(`Job ${job}: ${result.maxRu ? `at most ${formatCount(result.maxRu)} RU/s` : 'no RU cap'}.`);
  return EXIT.ok;
}

export async function runForget(invocation: Invocation): Promise<number> {
  const result = await forgetJobs({ ...optionsOf(invocation), job: invocation.args[0] });
  if (invocation.settings.json) printJson(result);
  else if (result.forgotten.length === 0)
    printLine('No job is that old, apart from any that are unfinished or watched.');
  else for (const job of result.forgotten) printLine(`Job ${job}: forgotten.`);
  return EXIT.ok;
}
