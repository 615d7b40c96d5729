import type { Job } from '#contracts';
import { replaceIndexingPolicy, type ContainerInfo, type Cosmos } from '#cosmos';
import { UsageError } from '#runtime';
import { deferIndexing, indexRestored, noteError, type Transition } from './job-transitions.js';
import type { JobRepository } from './repository.js';

export function checkDeferrable(cosmos: Cosmos): void {
  if (!cosmos.usesKey) {
    throw new UsageError(
      '--defer-index needs COSMOS_KEY: Entra ID data roles may not change an indexing policy.',
    );
  }
}

const NEEDS_KEY =
  'The indexing policy must be put back by a process with COSMOS_KEY. Run "cosmos-ingest status --wait" on this job with it.';

/** Switches indexing off. The policy is stored first, so that whoever sees the job end can put it back. */
export async function deferIndex(
  cosmos: Cosmos,
  repository: JobRepository,
  id: string,
  target: ContainerInfo,
): Promise<void> {
  if (target.indexingPolicy.indexingMode?.toLowerCase() === 'none') return;
  const note: Transition = (job, now) => deferIndexing(job, { ...target.indexingPolicy }, now);
  await repository.update(id, note);
  await replaceIndexingPolicy(cosmos, target, { indexingMode: 'none', automatic: false });
  // The job may have ended meanwhile, and put the policy back too early.
  await repository.update(id, note);
}

/** Puts back the policy that `deferIndex` stored, or says who can. It is safe to repeat. */
export async function restoreIndex(
  cosmos: Cosmos,
  repository: JobRepository,
  job: Job,
): Promise<Job | undefined> {
  if (!job.deferredPolicy) return job;
  if (!cosmos.usesKey)
    return job.error ? job : repository.update(job.job, (current) => noteError(current, NEEDS_KEY));
  await replaceIndexingPolicy(cosmos, job.spec.target, job.deferredPolicy);
  return repository.update(job.job, indexRestored);
}
