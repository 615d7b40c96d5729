import { describeTarget } from '#cosmos';
import { controlJob, forgetJob, forgetOlderThan, resolveCap, setCap } from '#jobs';
import { withAccount, type Context } from '#platform';
import { UsageError } from '#runtime';
import { required } from '#settings';
import { findJob, findJobView } from '../find-job.js';
import type {
  ControlResult,
  ForgetOptions,
  ForgetResult,
  JobOptions,
  LimitOptions,
  LimitResult,
} from '../types.js';

function controlling(
  control: 'pause' | 'run' | 'cancel',
): (context: Context, options: JobOptions) => Promise<ControlResult> {
  return (context, { job }) =>
    withAccount(context, 'command', async (account) => {
      const view = await findJobView(account, context.settings, job);
      if (control === 'run') await describeTarget(account.cosmos, view.job.spec.target);
      await controlJob(view, control, { cosmos: account.cosmos });
      return { job, state: view.summary().state, via: view.job.queue.kind };
    });
}

export const pauseJob = controlling('pause');
export const resumeJob = controlling('run');
export const cancelJob = controlling('cancel');

export function limitJob(context: Context, { job: id }: LimitOptions): Promise<LimitResult> {
  const cap = required(context.settings, 'maxRu');
  return withAccount(context, 'command', async (account) => {
    const { repository, job } = await findJob(account, context.settings, id);
    const maxRu = await resolveCap(account.cosmos, job.spec.target, cap);
    await repository.update(id, (current) => setCap(current, maxRu));
    return { job: id, maxRu: maxRu ?? null };
  });
}

export function forget(context: Context, { job }: ForgetOptions): Promise<ForgetResult> {
  const { olderThan, statusContainer, database } = context.settings;
  if ((job === undefined) === (olderThan === undefined))
    throw new UsageError('Give either a job or --older-than.');
  return withAccount(context, 'command', async (account) => {
    if (job !== undefined) {
      await forgetJob((await findJob(account, context.settings, job, true)).repository, job);
      return { forgotten: [job] };
    }
    const forgotten: string[] = [];
    for (const repository of await account.findRepositories(statusContainer, database))
      forgotten.push(...(await forgetOlderThan(repository, olderThan!)));
    return { forgotten };
  });
}
