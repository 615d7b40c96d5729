import { decodeEvent, UnsupportedFormatError } from '#contracts';
import type { JobEvent, StatusAddress, Summary } from '#contracts';
import { answerOf } from '#cosmos';
import type { Outcome } from '#queue';
import { abortable, AccessError, Limiter, messageOf, shared, sleep, type Logger } from '#runtime';
import { noteError } from '../job-transitions.js';
import { JobView } from '../job-view.js';
import { isPostponable, JobNotFoundError, Postponer } from '../postponer.js';
import type { Means } from '../reconcile.js';
import type { JobRepository } from '../repository.js';
import { statusOf } from '../task-transitions.js';
import { TrackedJob } from './tracked-job.js';

export interface TrackerParts extends Required<Means> {
  repositoryAt: (address: StatusAddress) => JobRepository;
  logger: Logger;
  /** This process can do no more work, and should stop. */
  onFatal: (error: Error) => void;
}

const EVENTS_AT_ONCE = 200;
const WRITES_AT_ONCE = 16;
/** With events in hand and none finished for this long, Cosmos DB is taken to be down. */
const STALLED_MS = 5000;
const RELEASE_MS = 300_000;
const PARTING_MS = 5000;

function keyOf({ database, container }: StatusAddress, id: string): string {
  return `${database}/${container}/${id}`;
}

/** Folds events into the status container. An event is completed only once it is stored. */
export class Tracker {
  readonly jobs = new Map<string, TrackedJob>();
  /** Hears how many file reports of a job were stored. */
  onReports?: (job: string, count: number) => void;
  private readonly opening = new Map<string, Promise<TrackedJob | undefined>>();
  private readonly limiter = new Limiter(WRITES_AT_ONCE);
  private readonly postponer: Postponer;
  private readonly parted = new AbortController();
  private readonly leaving = new AbortController();
  private inHand = 0;
  private movedAt = 0;
  private endCheck?: NodeJS.Timeout;

  constructor(private readonly parts: TrackerParts) {
    this.postponer = new Postponer(parts.logger);
  }

  capacity(): number {
    const stalled = this.inHand > 0 && performance.now() - this.movedAt > STALLED_MS;
    return this.leaving.signal.aborted || stalled ? 0 : EVENTS_AT_ONCE;
  }

  async take(body: unknown, { id }: { id: string }): Promise<Outcome> {
    let event: JobEvent;
    try {
      event = decodeEvent(body);
    } catch (error) {
      if (error instanceof UnsupportedFormatError)
        return this.postponer.postpone(id, body, error, this.leaving.signal);
      return {
        kind: 'dead-letter',
        reason: 'UnreadableMessage',
        description: 'This is not an event of cosmos-ingest.',
      };
    }
    if (this.inHand++ === 0) this.movedAt = performance.now();
    try {
      await abortable(this.apply(event), this.parted.signal);
      return { kind: 'done' };
    } catch (error) {
      if (isPostponable(error)) return this.postponer.postpone(id, body, error, this.leaving.signal);
      this.handleError(error as Error);
      return this.leaving.signal.aborted
        ? { kind: 'hand-back', next: { id: `${id.slice(0, 100)}+`, body } }
        : { kind: 'retry' };
    } finally {
      this.inHand--;
      this.movedAt = performance.now();
    }
  }

  /** Throws a `JobNotFoundError` where the status container does not show the event's run. */
  async apply({ address, job: id, run, reports, blocked }: JobEvent): Promise<void> {
    const job = await this.track(address, id);
    if (job && job.view.job.run < run) await job.view.refresh();
    if (!job || job.view.job.run < run) throw new JobNotFoundError(id, address);
    if (run < job.view.job.run) return;
    try {
      await job.record(reports.map((report) => statusOf(id, run, report)));
    } catch (error) {
      throw answerOf(error)?.statusCode === 404 ? new JobNotFoundError(id, address) : error;
    }
    if (blocked) await job.view.repository.update(id, (current) => noteError(current, blocked));
    this.onReports?.(id, reports.length);
    this.endCheck ??= setTimeout(
      () => this.reviewIdleJobs(),
      reports.length > 0 ? 10 + job.view.size / 200 : 0,
    );
  }

  /** Undefined when the job is not found in that status container. */
  async track(address: StatusAddress, id: string): Promise<TrackedJob | undefined> {
    const job = await shared(this.opening, keyOf(address, id), async () => {
      const repository = this.parts.repositoryAt(address);
      const stored = repository.cachedJob(id) ?? (await repository.readJob(id));
      return stored && this.adopt(new JobView(repository, stored));
    });
    if (job) job.usedAt = performance.now();
    return job;
  }

  /** Tracks a job through a view that this process has already, unless it has another. */
  adopt(view: JobView): TrackedJob {
    const key = keyOf(view.repository.address, view.job.job);
    const job = this.jobs.get(key) ?? new TrackedJob(view, this.parts, this.limiter);
    this.jobs.set(key, job);
    this.opening.set(key, Promise.resolve(job));
    return job;
  }

  /** Lets go of the jobs that nothing has been heard of for a while. An `import` keeps its one. */
  releaseOld(): void {
    for (const [key, job] of this.jobs) {
      if (performance.now() - job.usedAt < RELEASE_MS || this.parts.dispatcher.queue.kind === 'import')
        continue;
      this.jobs.delete(key);
      this.opening.delete(key);
    }
  }

  handleError(error: Error): void {
    // Its connections are closed by now, which fails whatever was under way.
    if (this.parted.signal.aborted) return;
    if (!(error instanceof AccessError))
      return this.parts.logger.warn(`Cannot update the status: ${messageOf(error)}`);
    this.leave();
    this.parts.onFatal(error);
  }

  /** The jobs that have not ended, with their totals once those are known. */
  openJobs(): { job: string; summary?: Summary }[] {
    return [...this.jobs.values()].flatMap(({ view: { job }, summary }) =>
      job.open ? { job: job.job, summary } : [],
    );
  }

  /** Resolves once no event has been in hand for a moment, or after a few seconds at most. */
  async untilQuiet(): Promise<void> {
    const deadline = performance.now() + PARTING_MS;
    do await sleep(5);
    while (this.inHand > 0 && performance.now() < deadline);
  }

  leave(): void {
    if (!this.leaving.signal.aborted) setTimeout(() => this.parted.abort(), PARTING_MS).unref();
    this.leaving.abort();
  }

  /** Stores the totals of what was folded last. */
  async close(): Promise<void> {
    clearTimeout(this.endCheck);
    const reviews = [...this.jobs.values()].filter((job) => job.touched).map((job) => job.review());
    await abortable(Promise.all(reviews), this.parted.signal).catch(() => undefined);
    this.parted.abort();
  }

  /** A step that may just have ended does not wait for the next round. */
  private reviewIdleJobs(): void {
    this.endCheck = undefined;
    for (const job of this.jobs.values()) {
      if (job.touched && job.idle) job.review().catch((error: Error) => this.handleError(error));
    }
  }
}
