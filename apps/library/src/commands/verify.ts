import { verifyJob, type VerifyReport } from '#compare';
import { resolveCap } from '#jobs';
import { openJobSources, withAccount, type Context } from '#platform';
import { findJobView } from '../find-job.js';
import type { VerifyOptions } from '../types.js';

export function verify(context: Context, { job }: VerifyOptions): Promise<VerifyReport> {
  const { settings, logger, signal } = context;
  return withAccount(context, 'load', async (account) => {
    const { cosmos } = account;
    const view = await findJobView(account, settings, job);
    const { spec } = view.job;
    const maxRu = settings.maxRu ? await resolveCap(cosmos, spec.target, settings.maxRu) : view.job.maxRu;
    const sources = openJobSources(context, spec);
    return verifyJob({ cosmos, view, sources, sample: settings.sample, maxRu, logger, signal });
  });
}
