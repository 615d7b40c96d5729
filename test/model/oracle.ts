import { compareNames, hasEnded } from '#contracts';
import type { FileStatus, FileTask, Job, SourceFile, Summary } from '#contracts';
import type { FileView, JobView } from '#jobs';
import type { Container } from './container.js';
import { MOST_STALE_MS, type Simulation } from './simulation.js';
import { MAX_REJECTS, type Content } from './source.js';
import type { StatusServer } from './status-server.js';

/** One version of a file, as a scan has asked for it. */
interface Load {
  content: Content;
  since: number;
  /** The scan among whose files it counts. */
  place: number;
  /** It has been shown as loaded. Until then, any of its records may or may not be stored. */
  whole: boolean;
  /** A later scan did not find it, so the job may go on without it. */
  gone: boolean;
}

export interface ScanSeen {
  contents: Content[];
  /** The files that it queued, each with whether it took that for the fix of a failed one. */
  added?: Map<string, boolean>;
  /** When it began to read the status. */
  beganAt: number;
  kind: 'restart' | 'reopen' | 'watch';
  watch: boolean;
}

function shownAs({ open, control, summary }: Job, ...states: Summary['state'][]): boolean {
  return !open && control === 'run' && summary !== undefined && states.includes(summary.state);
}

function failureKey(of: { run: number; scan: number; file: SourceFile }, part = 0, attempt = 0): string {
  return `${of.file.name} of scan ${of.scan} of run ${of.run}, part ${part}, attempt ${attempt}`;
}

/**
 * What the job and the container should be. It is told what each command asked for, at the moment when that took
 * effect, and uses none of the lifecycle's code.
 */
export class Oracle {
  /** Undefined while there is no job. */
  control?: Job['control'];
  private scans = 0;
  private watched = false;
  /** Every load that was asked for, in the order in which their records count. */
  private readonly history: Load[] = [];
  /** The job's files, by name. */
  private readonly loads = new Map<string, Load>();
  /** When a version was last given a reason to fail. */
  private readonly causes = new Map<string, number>();
  /** When each failure was first stored. */
  private readonly failures = new Map<string, number>();
  private readonly retried = new Set<string>();

  constructor(
    private readonly simulation: Simulation,
    private readonly container: Container,
    private readonly sharedIds: boolean,
    status: StatusServer,
  ) {
    container.onWrite = (by, { id, value }) => {
      simulation.detail(() => `${by.name} writes ${id} = ${value}`);
      const { job, workers } = status;
      if (job && shownAs(job, 'completed', 'failed'))
        simulation.violate(`${by.name} wrote ${value} although the job shows as ${job.summary?.state}.`);
      if (job && !workers.includes(by))
        simulation.violate(`${by.name} wrote ${value} although it is no worker of the job.`);
    };
  }

  scanned({ contents, added, beganAt, kind, watch }: ScanSeen): void {
    const { loads } = this;
    this.scans++;
    if (kind === 'restart') loads.clear();
    if (!this.control || !watch) this.control = 'run';
    this.watched ||= watch;
    for (const load of loads.values()) load.gone ||= !contents.includes(load.content);
    for (const content of contents.toSorted((a, b) => compareNames(a.file.name, b.file.name))) {
      const known = loads.get(content.file.name);
      // A file that was done keeps its place if it leaves and comes back.
      if (known?.content === content && added?.has(content.file.name) === false) known.gone = false;
      if (known?.content === content && !known.gone) continue;
      const since = known?.content === content ? known.since : this.simulation.now;
      const place = known && added?.get(content.file.name) ? known.place : this.scans;
      const load = { content, since, place, whole: false, gone: false };
      loads.set(content.file.name, load);
      this.history.push(load);
    }
    this.history.sort((a, b) => a.place - b.place || compareNames(a.content.file.name, b.content.file.name));
    if (kind !== 'reopen') return;
    for (const [key, at] of this.failures) if (at < beganAt - MOST_STALE_MS) this.retried.add(key);
  }

  /** @param over Whether the job had no work left. */
  controlled(control: 'run' | 'pause' | 'cancel', over: boolean): void {
    const ignored = control !== 'run' && (this.control === 'cancel' || (over && !this.watched));
    if (this.control && !ignored) this.control = control;
  }

  retriedLetter(task: FileTask): void {
    this.retried.add(failureKey(task, task.part?.index, task.attempt));
  }

  /** The job was forgotten, or its status container deleted. */
  removed(): void {
    this.control = undefined;
    this.watched = false;
    this.loads.clear();
  }

  mayFail({ name, version }: SourceFile, reason: string): void {
    this.causes.set(`${name} ${version} ${reason}`, this.simulation.now);
  }

  fileStored(status: FileStatus): void {
    for (const [part, { failure }] of Object.entries(status.tasks)) {
      const key = failure && failureKey(status, Number(part) || 0, failure.attempt);
      if (key && !this.failures.has(key)) this.failures.set(key, this.simulation.now);
    }
  }

  jobStored(job: Job): void {
    if (job.control === 'halt' && this.control === 'run' && this.container.lockedUntil > 0)
      this.control = 'halt';
    if (shownAs(job, 'completed')) this.checkCompleted();
  }

  /** Someone has been told that the job, as it stands now, is completed. */
  checkCompleted(): void {
    for (const load of this.loads.values()) load.whole ||= !load.gone;
    this.checkContainer();
  }

  /** Compares the job at rest with what it should be. */
  checkEnd(view: JobView | undefined): void {
    const { simulation } = this;
    if (!view || view.job.forgotten || !this.control) {
      if (this.control) simulation.violate('The job is gone.');
      else if (view && !view.job.forgotten) simulation.violate('The job is still there.');
      return this.checkContainer();
    }
    const files = new Map([...view.files()].map((file) => [file.file.name, file]));
    const { failure } = view.job.ordered ?? {};
    if (failure && view.job.step === 'done' && !this.excuses(failure.message))
      return simulation.violate(`Ordering failed for no reason: ${failure.message}`);
    const inOrder = !this.sharedIds || (view.job.step === 'done' && !failure);
    const expected = { files: 0, read: 0, rejected: 0, stored: 0, failed: 0 };
    for (const [name, load] of this.loads) {
      const file = files.get(name);
      if (!file && load.gone && !load.whole) continue;
      const problem = file ? this.problemOf(file, load, view.job) : 'is missing from the job';
      if (!file || problem) return simulation.violate(`${name} ${load.content.file.version} ${problem}.`);
      load.whole ||= inOrder && file.state === 'done';
      // Only the prefix of an unfinished file is left to chance.
      const { rows, rejects } = load.content;
      const [stored, rejected] =
        file.state === 'done'
          ? [rows.length, rejects]
          : [file.counts.created + file.counts.replaced, file.counts.rejected];
      expected.files++;
      expected.failed += Number(file.state === 'failed');
      expected.read += stored + rejected;
      expected.stored += stored;
      expected.rejected += rejected;
    }
    const states = {
      run: expected.failed || failure ? 'failed' : 'completed',
      pause: 'paused',
      halt: 'failed',
      cancel: 'cancelled',
    };
    const wanted = JSON.stringify({ state: states[this.control], ...expected });
    const check = (what: string, summary?: Summary): void => {
      const { state, files, read, rejected, created = 0, replaced = 0, filesByState } = summary ?? {};
      const shown = {
        state,
        files,
        read,
        rejected,
        stored: created + replaced,
        failed: filesByState?.failed,
      };
      if (JSON.stringify(shown) !== wanted)
        simulation.violate(`${what} shows ${JSON.stringify(shown)} in place of ${wanted}.`);
    };
    check('The status', view.summary());
    // Only its own process stores the totals of an import, and that may have been killed.
    if (view.job.queue.kind !== 'import' || this.control === 'run')
      check('The list of jobs', view.job.summary);
    else if (this.control !== 'halt' && view.job.summary?.state !== states[this.control])
      simulation.violate(
        `The list of jobs shows ${view.job.summary?.state} for a job that is ${states[this.control]}.`,
      );
    if (view.job.open && hasEnded(view.summary()))
      simulation.violate('The job has ended, but is still open.');
    this.checkContainer();
  }

  /** Ordering may fail for a file of the job that could not be read, or one that was replaced after an earlier one failed. */
  private excuses(message: string): boolean {
    const causes = [...this.causes.keys()];
    if (message.includes('has changed since it was loaded')) return this.failures.size > 0;
    const file = this.loads.get(message.split(' ')[0])?.content.file;
    return causes.some((cause) => cause.startsWith(file ? `${file.name} ${file.version} ` : '(ordering'));
  }

  private problemOf(file: FileView, { content, since, gone }: Load, { run }: Job): string | undefined {
    const { name, version } = content.file;
    const broken = content.rejects > MAX_REJECTS;
    if (file.file.version !== version) return `is listed as ${file.file.version}`;
    if (file.state === 'done') return broken ? 'is done despite its bad lines' : undefined;
    if (gone) return `has left the source, but is ${file.state}`;
    if (file.state !== 'failed') return this.control === 'run' ? `is still ${file.state}` : undefined;
    for (const { part, state, progress } of file.tasks) {
      if (state !== 'failed') continue;
      const { reason, attempt } = progress!.failure!;
      const caused = (this.causes.get(`${name} ${version} ${reason}`) ?? -1) >= since;
      if (!caused && !(broken && reason === 'TooManyRejects')) return `failed with ${reason} for no reason`;
      if (this.retried.has(failureKey({ ...file.listed, run }, part?.index, attempt)))
        return `was retried, but still shows the ${reason} of attempt ${attempt}`;
    }
    return undefined;
  }

  /** Each id holds its last record among the whole loads, or a record of a later load that is not known to be whole. */
  private checkContainer(): void {
    const allowed = new Map<string, (string | undefined)[]>();
    for (const { content, whole } of this.history) {
      for (const { id, value } of content.rows)
        allowed.set(id, whole ? [value] : [...(allowed.get(id) ?? [undefined]), value]);
    }
    const { documents } = this.container;
    for (const id of new Set([...allowed.keys(), ...documents.keys()])) {
      const [value, wanted = []] = [documents.get(id), allowed.get(id)];
      if (!wanted.includes(value))
        this.simulation.violate(
          `The document ${id} is "${value ?? 'missing'}" in place of "${wanted.join('" or "')}".`,
        );
    }
  }
}
