import { hasEnded } from '#contracts';
import { costOf, readBilling, readIndexProgress, type Cosmos } from '#cosmos';
import { activityOf, type FileView, type JobView } from '#jobs';
import type { Settings } from '#settings';
import { accountingOf } from './accounting.js';
import type { FileDetail, JobPlace, JobSummary } from './types.js';

async function indexState(cosmos: Cosmos, { job }: JobView): Promise<JobSummary['index']> {
  if (job.deferredPolicy) return 'off';
  return job.indexRestoredAt ? readIndexProgress(cosmos, job.spec.target) : undefined;
}

function fileDetail({ file, state, worker, counts, startedAt, updatedAt, error }: FileView): FileDetail {
  const time = (at?: number): string | undefined => (at ? new Date(at).toISOString() : undefined);
  return {
    name: file.name,
    bytes: file.size,
    state,
    worker,
    ...counts,
    startedAt: time(startedAt),
    updatedAt: time(updatedAt),
    reason: error?.reason,
    error: error?.message,
  };
}

export function placeOf({ job }: JobView): JobPlace {
  const { source, target } = job.spec;
  return { source, database: target.database, container: target.container };
}

export async function summarize(
  cosmos: Cosmos,
  view: JobView,
  { files: allFiles, price }: Pick<Settings, 'files' | 'price'>,
): Promise<JobSummary> {
  const summary = view.summary();
  const { job, spec, queue, maxRu } = view.job;
  const fileDetails = [...view.files()]
    .filter(({ state }) => allFiles || state === 'failed' || state === 'running')
    .sort((a, b) => (a.file.name < b.file.name ? -1 : 1))
    .map(fileDetail);
  const activity = activityOf(summary, hasEnded(summary) ? [] : await view.repository.readHeartbeats(job));
  const index = await indexState(cosmos, view);
  return {
    ...summary,
    ...activity,
    ...placeOf(view),
    ...(await accountingOf(cosmos, view)),
    mode: spec.mode,
    via: queue.kind,
    maxRu,
    cost: costOf(summary.requestCharge, price ? undefined : await readBilling(cosmos, spec.target), price),
    index,
    fileDetails,
    conflictDetails: summary.conflicts > 0 ? await view.repository.orderStore(view.job).readConflicts() : [],
  };
}
