import type { Job } from '#contracts';
import { commitScan, controlJob, deadFileOf, forgetJob, JobView, planScanOf, reconcile } from '#jobs';
import { retryDeadFiles, type DeadFile } from '#jobs';
import { backoff, sleep } from '#runtime';
import type { ScanSeen } from './oracle.js';
import { MAX_REJECTS, partsOf, SPLIT_BYTES } from './source.js';
import type { JobWritten } from './status-server.js';
import { JOB, SPEC, type Connections, type World } from './world.js';

/* What the scanner and the commands do with the lifecycle. Each tells the oracle what it has asked for. */

export interface ScanRequest extends Pick<ScanSeen, 'kind' | 'watch'> {
  split: boolean;
  /** The view of a watcher's last pass. */
  view?: JobView;
}

/**
 * Tells `written` at the moment when the command's write takes effect, since commands race. A command that claims
 * success without having written is taken at its word.
 */
async function telling<T>(
  { status }: World,
  { storage }: Connections,
  written: JobWritten,
  command: () => Promise<T | undefined>,
): Promise<T | undefined> {
  let told = false;
  storage.onJobWritten = (before) => {
    told = true;
    written(before);
  };
  try {
    const result = await command();
    if (result !== undefined && !told) written(status.job);
    return result;
  } finally {
    storage.onJobWritten = undefined;
  }
}

async function scanOnce(
  world: World,
  parts: Connections,
  request: ScanRequest,
): Promise<JobView | undefined> {
  const { simulation, status, source, oracle } = world;
  const { repository, dispatcher } = parts;
  const { kind, watch, view } = request;
  const beganAt = simulation.now;
  if (view && !(await view.refresh())) throw new Error('The job was not found.');
  if (view?.job.forgotten) throw new Error('The job was forgotten.');
  const base = view ?? (status.exists ? await JobView.open(repository, JOB) : undefined);
  const contents = await source.list();
  const files = contents.map(({ file }) => file);
  const plan = planScanOf(base, files, kind);
  if (view && plan.added.length + plan.updated.length + plan.removed.length === 0) return view;
  if (!status.exists) await sleep(world.statusDueAt - simulation.now);
  if (simulation.now >= world.statusDueAt) status.create();

  const sameRun = base && !base.job.forgotten && kind !== 'restart';
  const splitBytes = sameRun ? base.job.splitBytes : request.split ? SPLIT_BYTES : undefined;
  for (const listed of plan.added)
    if (listed.file.size > (splitBytes ?? Infinity)) listed.parts = partsOf(listed.file);
  const options = {
    spec: SPEC,
    queue: dispatcher.queue,
    maxRejects: MAX_REJECTS,
    lowPriority: false,
    splitBytes,
    watch,
  };
  const written = (): void => {
    simulation.note(
      `${parts.process.name} commits ${files
        .filter(({ size }) => size > 0)
        .map(({ name, version }) => `${name} ${version}`)
        .join(', ')}`,
    );
    const added = new Map(plan.added.map(({ file, place }) => [file.name, place !== undefined]));
    oracle.scanned({ contents, added, beganAt, kind, watch });
  };
  return telling(world, parts, written, () =>
    commitScan(repository, dispatcher, { base, plan, options, kind, outcome: { skippedFiles: 0 } }),
  );
}

export async function scan(world: World, parts: Connections, request: ScanRequest): Promise<JobView> {
  for (let attempt = 0; ; attempt++) {
    const view = await scanOnce(world, parts, request);
    if (view) return reconcile(view, parts).then(() => view);
    await sleep(backoff(attempt));
  }
}

/** `scan --watch`. It ends when its job is forgotten. */
export async function watch(
  world: World,
  parts: Connections,
  split: boolean,
  everyMs: number,
): Promise<void> {
  for (let view: JobView | undefined; !view?.job.forgotten; await sleep(everyMs)) {
    try {
      view = await scan(world, parts, { kind: view ? 'watch' : 'reopen', watch: true, split, view });
    } catch (error) {
      if (error instanceof TypeError) throw error;
      if ((error as Error).message === 'The job was not found.') view = undefined;
    }
  }
}

export async function control(
  world: World,
  parts: Connections,
  to: 'run' | 'pause' | 'cancel',
): Promise<void> {
  const view = await JobView.open(parts.repository, JOB);
  if (!view || view.job.forgotten) throw new Error('There is no such job.');
  const written = (before?: Job): void => {
    world.simulation.note(`${parts.process.name} takes effect`);
    world.oracle.controlled(to, before?.step === 'done');
  };
  await telling(world, parts, written, () => controlJob(view, to, { cosmos: parts.cosmos }).then(() => true));
}

/** A reader of the status, which believes "completed". Like any process, it may reconcile the job. */
export async function showStatus({ oracle, status }: World, parts: Connections): Promise<void> {
  const view = await JobView.open(parts.repository, JOB);
  if (!view || view.job.forgotten) return;
  await reconcile(view, { cosmos: parts.cosmos });
  if (view.summary().state === 'completed' && view.job.listing === status.job?.listing)
    oracle.checkCompleted();
}

export async function retryDeadLetters({ oracle, status }: World, parts: Connections): Promise<void> {
  const letters: DeadFile[] = [];
  for await (const letter of parts.broker.peekDeadLetters('files')) letters.push(deadFileOf(letter));
  const { retried } = await retryDeadFiles(letters, parts.broker, () => parts.repository, parts);
  // A letter that it does not count stays in the queue, and the command can be given again.
  if (retried === letters.length && status.exists)
    for (const { task } of letters) oracle.retriedLetter(task!);
}

export async function forget(world: World, parts: Connections): Promise<void> {
  const written = (): void => {
    world.simulation.note(`${parts.process.name} takes effect`);
    world.oracle.removed();
  };
  if (!(await parts.repository.readJob(JOB))) throw new Error('There is no such job.');
  parts.storage.onJobWritten = written;
  await forgetJob(parts.repository, JOB);
}
