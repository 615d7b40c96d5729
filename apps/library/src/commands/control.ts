import { resolveCap, restoreIndex, steer } from '#jobs';
import { withAccount, type Context } from '#platform';
import { required } from '#settings';
import { findJob, findJobView } from '../find-job.js';
import type { ControlResult, JobOptions, LimitOptions, LimitResult } from '../types.js';

function controlling(
  control: 'pause' | 'run' | 'cancel',
): (context: Context, options: JobOptions) => Promise<ControlResult> {
  return (context, { job }) =>
    withAccount(context, 'command', async (account) => {
      const view = await findJobView(account, context.settings, job);
      if (view.summary().state !== 'completed')
        view.useJob((await steer(view.store, job, control)) ?? view.job);
      if (control === 'cancel') view.useJob(await restoreIndex(account.cosmos, view.store, view.job));
      return { job, state: view.summary().state, via: view.job.via };
    });
}

export const pauseJob = controlling('pause');
export const resumeJob = controlling('run');
export const cancelJob = controlling('cancel');

export function limitJob(context: Context, { job: id }: LimitOptions): Promise<LimitResult> {
  const cap = required(context.settings, 'maxRu');
  return withAccount(context, 'command', async (account) => {
    const { store, job } = await findJob(account, context.settings, id);
    const maxRu = await resolveCap(account.cosmos, job.spec.target, cap);
    await store.updateJob(id, (current) => current && { ...current, maxRu });
    return { job: id, maxRu: maxRu ?? null };
  });
}
