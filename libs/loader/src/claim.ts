import { fileStatusId, type FileStatus, type FileTask, type Holder, type Progress } from '#contracts';
import { claimTask, progressOf, type Versioned } from '#jobs';
import { backoff, sleep } from '#runtime';
import { Interruption } from './interruption.js';
import type { JobSession } from './job-session.js';

/** After this long the message goes to the back of the queue, so that it keeps no other from being loaded. */
const WAIT_MS = 40_000;

/**
 * Makes a task this delivery's alone, and returns its progress with the checkpoint to go on from. While another
 * worker may hold it, the message is kept: it may be the only one, if the other's lock has vanished unnoticed.
 */
export async function claim(
  session: JobSession,
  task: FileTask,
  claimant: Omit<Progress, 'claim' | 'checkpoint'> & { holder: Holder },
  { known, signal, onWait }: { known?: Versioned<FileStatus>; signal: AbortSignal; onWait: () => void },
): Promise<Progress> {
  const document = { job: task.job, id: fileStatusId(task.file) };
  const deadline = performance.now() + WAIT_MS;
  for (let attempt = 0; ; attempt++) {
    const stored = await session.repository.updateFile(
      document,
      (current) => (signal.aborted ? undefined : claimTask(current, task, session.job, claimant)),
      attempt === 0 ? (known ?? null) : undefined,
    );
    const progress = progressOf(task, stored?.value);
    if (progress === 'obsolete') throw new Interruption('obsolete');
    const { lease, delivery } = progress?.holder ?? {};
    if (progress && lease === claimant.holder.lease && delivery === claimant.holder.delivery) return progress;
    signal.throwIfAborted();
    if (performance.now() > deadline) throw new Interruption('hand-back');
    onWait();
    await session.refresh();
    if (lease !== undefined && lease !== claimant.holder.lease && lease in session.job.workers)
      await session.evictIfExpired(lease);
    await sleep(backoff(attempt, 50, 2000), signal);
  }
}
