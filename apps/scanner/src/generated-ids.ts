import type { Job, Mapping, SourceFile } from '#contracts';
import { hasChanged, type JobListing, type JobView } from '#jobs';
import { Limiter } from '#runtime';
import type { ContainerProbe } from './container-probe.js';
import { LoadHistory } from './load-history.js';
import { findMoved } from './moved-files.js';
import type { Refusal } from './refusals.js';

const JOBS_AT_ONCE = 4;

export interface DoubleSearch {
  probe: ContainerProbe;
  /** The scan's own job, if it exists. */
  base?: JobView;
  mapping: Mapping;
  /** The files that the scan would queue, and all that it listed. */
  fresh: readonly SourceFile[];
  listed: readonly SourceFile[];
  /** Other jobs' listings by job, which a watcher keeps from one pass to the next. */
  listings: Map<string, JobListing>;
}

async function otherHistories({ probe, base, listings }: DoubleSearch): Promise<LoadHistory[]> {
  const jobs = (await probe.earlierJobs()).filter(
    ({ job, spec }) => spec.mapping.generateId && job !== base?.job.job,
  );
  const limiter = new Limiter(JOBS_AT_ONCE);
  const histories = await Promise.all(
    jobs.map((job) => limiter.run(() => LoadHistory.read(probe.repository!, job, listings.get(job.job)))),
  );
  listings.clear();
  for (const { job, listing } of histories) listings.set(job.job, listing);
  return histories;
}

/** Its workers may yet store what the container does not show now. */
function isUnderWay({ queue, control, step }: Job): boolean {
  return queue.kind === 'service-bus' && control !== 'cancel' && step !== 'done';
}

/** The files that another job has loaded as they are, but with other ids, as format 1 gave some CSV, or other keys. */
async function findOtherIds(
  { probe, mapping, fresh }: DoubleSearch,
  others: LoadHistory[],
): Promise<Refusal[]> {
  const refused = new Map<SourceFile, Refusal>();
  const textOf = ({ pinned, ...flags }: Mapping): string =>
    JSON.stringify([
      Object.entries(flags)
        .filter(([, value]) => value !== undefined && value !== false)
        .sort(),
      pinned?.format,
      pinned?.folders,
    ]);
  for (const history of others) {
    const { job, spec } = history.job;
    if (textOf(spec.mapping) === textOf(mapping)) continue;
    const shared = fresh.filter(
      (file) => history.fileAt(file.path)?.version === file.version && !refused.has(file),
    );
    const rivals = await probe.rivals(shared, mapping, spec.mapping);
    if (rivals.length > 0 && (isUnderWay(history.job) || (await probe.findDouble(rivals))))
      for (const file of shared) refused.set(file, { kind: 'other-ids', file, job });
  }
  return [...refused.values()];
}

async function changedSince(others: readonly LoadHistory[], file: SourceFile): Promise<boolean> {
  for (const history of others)
    if (history.fileAt(file.path) && hasChanged(await history.view(), file)) return true;
  return false;
}

/**
 * The files whose records the container already holds under other generated ids. Such an id follows from a file's
 * path and content, so it is every job on the container that counts, and not only the scan's own.
 */
export async function findDoubles(search: DoubleSearch): Promise<Refusal[]> {
  const { probe, base, listed } = search;
  const fresh = search.fresh.filter(({ size }) => size > 0);
  if (fresh.length === 0) return [];
  const others = await otherHistories(search);
  const all = base && !base.job.forgotten ? [LoadHistory.of(base), ...others] : others;
  const refusals = await findOtherIds({ ...search, fresh }, others);
  const unknown: SourceFile[] = [];
  for (const file of fresh) {
    // A version that some job has accepted gives the same ids again.
    if (all.some((history) => history.fileAt(file.path)?.version === file.version)) continue;
    if (await changedSince(others, file)) refusals.push({ kind: 'changed', file });
    else unknown.push(file);
  }
  return [...refusals, ...(await findMoved(probe, all, unknown, listed))];
}
