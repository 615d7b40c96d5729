import { decodeTask, type FileTask, type Progress, type StatusAddress } from '#contracts';
import type { Broker, DeadLetter } from '#queue';
import { backoff, sleep } from '#runtime';
import { commitListing } from './commit.js';
import { attemptOf, type FileView } from './file-view.js';
import { retryOrdering } from './job-transitions.js';
import { JobView } from './job-view.js';
import { reconcile, type Means } from './reconcile.js';
import type { JobRepository } from './repository.js';
import { hasFailure, retryOf } from './scan-plan.js';
import { isStepTask } from './step-tasks.js';
import { statusOf } from './task-transitions.js';

/** A dead letter of the files queue. One that is not a task that this release can read has no `task`. */
export interface DeadFile extends DeadLetter {
  task?: FileTask;
}

export function deadFileOf(letter: DeadLetter): DeadFile {
  try {
    return { ...letter, task: decodeTask(letter.body) };
  } catch {
    return letter;
  }
}

/** The failure that a dead letter stands for. It says nothing about how far the task got. */
export function failureOf({ attempt }: FileTask, letter: DeadLetter): Progress {
  const failure = { attempt, reason: letter.reason, message: letter.description || letter.reason };
  const at = letter.enqueuedAt.getTime();
  return { state: 'queued', claim: 0, epoch: 0, redeliveries: 0, startedAt: at, at, failure };
}

/** Gives the failed tasks of the chosen files another attempt, and returns those files as they were. */
export async function retryFiles(
  view: JobView,
  choose: (file: FileView) => boolean,
  means: Required<Means>,
): Promise<FileView[]> {
  for (let attempt = 0; ; attempt++) {
    const { job, run, scan } = view.job;
    const files = [...view.files()].filter((file) => hasFailure(file) && choose(file));
    if (files.length === 0) return files;
    const entries = files.map((file) => retryOf(file, scan.number + 1));
    const commit = { job, run, base: view, entries, addsFiles: false };
    if (view.covers(view.job) && (await commitListing(view.repository, means.dispatcher, commit))) {
      await reconcile(view, means);
      return files;
    }
    await sleep(backoff(attempt));
    if (!(await view.refresh())) throw new Error(`The job ${job} is no longer in the status container.`);
  }
}

/** Whether the job proves that a dead letter stands for no failure any more. */
export function isObsoleteLetter({ job, run, file, scan, attempt }: FileTask, view: JobView): boolean {
  if (job !== view.job.job || run !== view.job.run) return job === view.job.job && run < view.job.run;
  if (isStepTask({ file })) {
    const { ordering, ordered, epoch } = view.job;
    return ordering ? ordering.number > scan : epoch > scan && !ordered?.failure;
  }
  const known = view.file(file.path);
  if (!known || known.listed.scan !== scan) return (known?.listed.scan ?? 0) > scan;
  return known.removed || known.state === 'done' || attemptOf(known.listed) > attempt;
}

/** Removes the dead letters that these jobs prove obsolete, of those that `choose` picks. Returns how many. */
export function removeObsoleteLetters(
  broker: Broker,
  views: readonly JobView[],
  choose: (letter: DeadLetter) => boolean = () => true,
): Promise<number> {
  return broker.takeDeadLetters('files', (letter) => {
    const { task } = deadFileOf(letter);
    return Promise.resolve(!!task && choose(letter) && views.some((view) => isObsoleteLetter(task, view)));
  });
}

export interface Retried {
  retried: number;
  /** Letters that were removed without a retry: their file has since been loaded, queued, changed or restarted. */
  obsolete: number;
}

/** Retries these dead letters' files. A letter is removed only once its job shows that it is no longer needed. */
export async function retryDeadFiles(
  letters: readonly DeadFile[],
  broker: Broker,
  repositoryAt: (address: StatusAddress) => JobRepository,
  means: Required<Means>,
): Promise<Retried> {
  const jobs = new Map<string, Required<DeadFile>[]>();
  for (const { task, ...letter } of letters) {
    if (!task) continue;
    const key = `${task.job} ${task.address.container}`;
    if (!jobs.get(key)?.push({ ...letter, task })) jobs.set(key, [{ ...letter, task }]);
  }
  const views: JobView[] = [];
  let retried = 0;
  for (const group of jobs.values()) {
    const view = await JobView.open(repositoryAt(group[0].task.address), group[0].task.job);
    if (!view) continue;
    views.push(view);
    const standing = group.filter(({ task }) => !isObsoleteLetter(task, view));
    // The tracker may not have seen these letters yet.
    for (const { task, ...letter } of standing)
      view.addStatus(statusOf(task.job, task.run, { ...task, progress: failureOf(task, letter) }));
    const paths = new Set(standing.map(({ task }) => task.file.path));
    await retryFiles(view, ({ file }) => paths.has(file.path), means);
    if (standing.some(({ task }) => isStepTask(task))) {
      await view.refreshFiles(await view.repository.update(view.job.job, retryOrdering));
      await reconcile(view, means);
    }
    retried += standing.filter(({ task }) => isObsoleteLetter(task, view)).length;
  }
  const chosen = new Set(letters.map((letter) => letter.id));
  const removed =
    views.length > 0 ? await removeObsoleteLetters(broker, views, ({ id }) => chosen.has(id)) : 0;
  return { retried, obsolete: Math.max(0, removed - retried) };
}
