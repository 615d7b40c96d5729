import { Inject, Injectable } from '@nestjs/common';
import { jobEventSchema, type Home, type JobEvent, type Summary } from '#contracts';
import { answerOf } from '#cosmos';
import { Connections, eventEnvelope } from '#jobs';
import type { Outcome } from '#queue';
import { abortable, AccessError, Limiter, messageOf, shared, sleep, Logger } from '#runtime';
import { JobView, statusOf } from '#status';
import { TrackedJob } from './tracked-job.js';

export const TRACKER_OPTIONS = Symbol('TrackerOptions');

export interface TrackerOptions {
  statusContainer: string;
  /** Where to look for open jobs. Without it, in every database of the account. */
  database?: string;
  /** Look after this job alone. */
  job?: string;
  /** This process can do no more work, and should stop. */
  onFatal: (error: Error) => void;
}

const EVENTS_AT_ONCE = 200;
const WRITES_AT_ONCE = 16;
/** With events in hand and none finished for this long, Cosmos DB is taken to be down. */
const STALLED_MS = 5000;
const FORGET_MS = 300_000;
const PARTING_MS = 5000;

/** Folds events into the status container. An event is completed only once it is stored. */
@Injectable()
export class TrackerService {
  private readonly opening = new Map<string, Promise<TrackedJob | undefined>>();
  readonly jobs = new Map<string, TrackedJob>();
  /** Hears how many file reports of a job were stored. */
  onReports?: (job: string, count: number) => void;
  private readonly limiter = new Limiter(WRITES_AT_ONCE);
  private readonly parted = new AbortController();
  private leaving = false;
  private inHand = 0;
  private movedAt = 0;
  private endCheck?: NodeJS.Timeout;

  constructor(
    private readonly connections: Connections,
    @Inject(TRACKER_OPTIONS) private readonly options: TrackerOptions,
    private readonly logger: Logger,
  ) {}

  capacity(): number {
    const stalled = this.inHand > 0 && performance.now() - this.movedAt > STALLED_MS;
    return this.leaving || stalled ? 0 : EVENTS_AT_ONCE;
  }

  async take(body: unknown): Promise<Outcome> {
    const event = jobEventSchema.safeParse(body).data;
    if (!event) {
      const description = 'This is not an event that this release of cosmos-ingest can read.';
      return { kind: 'dead-letter', reason: 'UnreadableMessage', description };
    }
    if (this.inHand++ === 0) this.movedAt = performance.now();
    try {
      await this.untilParted(this.apply(event));
      return { kind: 'done' };
    } catch (error) {
      if (!this.parted.signal.aborted) this.complain(error as Error);
      if (this.leaving) return { kind: 'hand-back', next: eventEnvelope(event) };
      return { kind: 'retry' };
    } finally {
      this.inHand--;
      this.movedAt = performance.now();
    }
  }

  async apply({ home, job: id, run, reports, blocked }: JobEvent): Promise<void> {
    const job = await this.track(home, id);
    if (!job || run < job.view.job.run) return;
    try {
      await job.record(reports.map((report) => statusOf(id, run, report)));
    } catch (error) {
      // The status container is gone, and the job with it.
      if (answerOf(error)?.statusCode !== 404) throw error;
      job.touched = true;
      return;
    }
    if (blocked) await job.view.store.updateJob(id, (current) => current && { ...current, error: blocked });
    this.onReports?.(id, reports.length);
    this.endCheck ??= setTimeout(
      () => this.reviewIdleJobs(),
      reports.length > 0 ? 10 + job.view.size / 200 : 0,
    );
  }

  /** Undefined when the job is not in that status container. */
  async track(home: Home, id: string): Promise<TrackedJob | undefined> {
    const job = await shared(this.opening, keyOf(home, id), () => this.open(home, id));
    if (job) job.usedAt = performance.now();
    return job;
  }

  /** Lets go of the jobs that nothing has been heard of for a while. */
  forgetOld(): void {
    for (const [key, job] of this.jobs) {
      if (performance.now() - job.usedAt < FORGET_MS || job.view.job.job === this.options.job) continue;
      this.jobs.delete(key);
      this.opening.delete(key);
    }
  }

  complain(error: Error): void {
    if (!(error instanceof AccessError))
      return this.logger.warn(`Cannot update the status: ${messageOf(error)}`);
    this.leave();
    this.options.onFatal(error);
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
    if (!this.leaving) setTimeout(() => this.parted.abort(), PARTING_MS).unref();
    this.leaving = true;
  }

  /** Stores the totals of what was folded last. */
  async close(): Promise<void> {
    clearTimeout(this.endCheck);
    const touched = [...this.jobs.values()].filter((job) => job.touched);
    await this.untilParted(Promise.all(touched.map((job) => job.review()))).catch(() => undefined);
    this.parted.abort();
  }

  private untilParted<T>(work: Promise<T>): Promise<T> {
    return abortable(work, this.parted.signal);
  }

  private async open(home: Home, id: string): Promise<TrackedJob | undefined> {
    const store = this.connections.account.store(home);
    const stored = await store.awaitJob(id);
    if (!stored) return undefined;
    const job = new TrackedJob(this.connections, new JobView(store, stored), this.limiter);
    this.jobs.set(keyOf(home, id), job);
    return job;
  }

  /** A job that may just have ended does not wait for the next round. */
  private reviewIdleJobs(): void {
    this.endCheck = undefined;
    for (const job of this.jobs.values()) {
      if (job.touched && job.idle) job.review().catch((error: Error) => this.complain(error));
    }
  }
}

function keyOf({ database, container }: Home, id: string): string {
  return `${database}/${container}/${id}`;
}
