import { ConflictException, NotFoundException } from '@nestjs/common';
import { hasEnded, type Heartbeat, type Job, type Summary } from '#contracts';
import { readThroughput, type Throughput } from '#cosmos';
import {
  type TrackedJob,
  activityOf,
  JobView,
  rejectedRecords,
  type FileView,
  type JobRepository,
} from '#jobs';
import { Limiter } from '#runtime';
import type { JobDetail, Reading, RejectRow } from './api.js';
import { History } from './history.js';
import { Pace } from './pace.js';
import { retryFailed, whyNoRetry, type RetryParts } from './retry.js';
import { jobRow, rejectRow } from './rows.js';
import { SharedRead } from './shared-read.js';

export interface Snapshot {
  detail: JobDetail;
  view: JobView;
  /** By name. */
  files: FileView[];
}

/** The tracker's own hold on a job, or undefined where the job's queue is not this process's. */
export type Borrow = (job: Job) => Promise<TrackedJob | undefined>;

const RUNNING_MS = 1800;
const ENDED_MS = 3800;
const REJECTS_MS = 5000;
const THROUGHPUT_MS = 60_000;
const UNWATCHED_SAMPLE_SECONDS = 15;
const MOST_REJECTS = 500;

function partitionsOf(heartbeats: Heartbeat[]): Record<string, number> {
  const total: Record<string, number> = {};
  for (const [id, ru] of heartbeats.flatMap(({ partitions }) => Object.entries(partitions)))
    total[id] = (total[id] ?? 0) + ru;
  return total;
}

/** One job as the dashboard knows it, shared by every tab that shows it. */
export class JobWatch {
  readonly history = new History();
  /** When a page last asked. */
  watchedAt = -Infinity;
  private readonly pace = new Pace();
  private readonly retries = new Limiter(1);
  private snapshots?: SharedRead<Snapshot>;
  private rejectRows?: SharedRead<RejectRow[]>;
  private throughput?: SharedRead<Throughput | undefined>;
  /** The files of a job that this process does not track. */
  private foreignView?: JobView;
  private sampling = false;

  constructor(
    private readonly parts: RetryParts,
    private readonly repository: JobRepository,
    private readonly id: string,
    private readonly borrow: Borrow,
  ) {}

  snapshot(): Promise<Reading<Snapshot>> {
    this.watchedAt = performance.now();
    this.snapshots ??= new SharedRead(
      () => this.readSnapshot(),
      (last) =>
        (last && hasEnded(last.detail.summary) ? ENDED_MS : RUNNING_MS) + (last?.files.length ?? 0) / 50,
    );
    return this.snapshots.get();
  }

  /** Some of the rejected records. They are read again only when the totals say that there are others to show. */
  rejects(): Promise<Reading<RejectRow[]>> {
    let last = { mark: '', rows: [] as RejectRow[] };
    const read = async (): Promise<RejectRow[]> => {
      const { view, detail } = (await this.snapshot()).value;
      const { rejected, state } = detail.summary;
      const mark = `${view.job.run} ${view.job.scan.number} ${state} ${Math.min(rejected, MOST_REJECTS)}`;
      if (mark !== last.mark)
        last = { mark, rows: (await rejectedRecords(view, MOST_REJECTS)).map(rejectRow) };
      return last.rows;
    };
    return (this.rejectRows ??= new SharedRead(read, () => REJECTS_MS)).get();
  }

  /** One at a time, so that a double click or a second tab finds nothing left to queue. */
  retry(file?: string): Promise<number> {
    return this.retries.run(async () => {
      const job = await this.readJob();
      const tracked = await this.borrow(job);
      const advice = whyNoRetry(job, tracked !== undefined);
      if (advice) throw new ConflictException(advice);
      await tracked!.review();
      const retried = await retryFailed(this.parts, tracked!.view, file);
      this.snapshots?.expire();
      return retried;
    });
  }

  /** Keeps the chart going while no page asks: often for a young job, and then seldom. */
  async sampleIfDue(job: Job, summary: Summary): Promise<void> {
    const { latest } = this.history;
    const rest = Math.min(UNWATCHED_SAMPLE_SECONDS, 3 + summary.seconds / 10);
    const quiet = summary.filesByState.running + summary.filesByState.queued === 0 || job.control !== 'run';
    if (this.sampling || (quiet && !latest?.used) || Date.now() / 1000 - (latest?.at ?? 0) < rest) return;
    this.sampling = true;
    await this.sample(job, summary).finally(() => (this.sampling = false));
  }

  /** Lets go of all but the history. */
  release(): void {
    this.snapshots = this.rejectRows = this.foreignView = undefined;
  }

  private async readJob(): Promise<Job> {
    const job = await this.repository.readJob(this.id);
    if (!job || job.forgotten) throw new NotFoundException('There is no such job.');
    return job;
  }

  private async readSnapshot(): Promise<Snapshot> {
    const job = await this.readJob();
    const tracked = await this.borrow(job);
    if (tracked && (!tracked.summary || job.revision > tracked.view.job.revision)) await tracked.review();
    const view = tracked?.view ?? (await this.refreshForeign(job));
    const summary = view.summary();
    const files = [...view.files()].sort((a, b) => (a.file.name < b.file.name ? -1 : 1));
    const detail: JobDetail = {
      ...jobRow(job),
      ...(await this.sample(job, summary)),
      summary,
      mode: job.spec.mode,
      cap: job.maxRu,
      noRetry: whyNoRetry(job, tracked !== undefined),
    };
    return { detail, view, files };
  }

  private async refreshForeign(job: Job): Promise<JobView> {
    const known = this.foreignView;
    if (known && !job.open && job.revision === known.job.revision) return known;
    const view = known ?? new JobView(this.repository, job);
    // A view whose refresh has failed must not pass for one that is up to date.
    this.foreignView = undefined;
    await view.refreshFiles(job);
    return (this.foreignView = view);
  }

  private async sample(
    job: Job,
    summary: Summary,
  ): Promise<Pick<JobDetail, 'activity' | 'throughput' | 'workers' | 'partitions'>> {
    this.throughput ??= new SharedRead(
      () => readThroughput(this.parts.cosmos, job.spec.target),
      () => THROUGHPUT_MS,
    );
    const [heartbeats, throughput] = await Promise.all([
      hasEnded(summary) ? [] : this.repository.readHeartbeats(this.id),
      this.throughput.get().then(
        ({ value }) => value,
        () => undefined,
      ),
    ]);
    const at = Math.floor(Date.now() / 1000);
    const secondsLeft = heartbeats.length > 0 ? this.pace.secondsLeft(summary, at) : undefined;
    const activity = { ...activityOf(summary, heartbeats), secondsLeft };
    if (!hasEnded(summary) || this.history.latest?.used) {
      this.history.add({
        at,
        used: activity.ruPerSecond,
        provisioned: throughput?.ruPerSecond,
        cap: job.maxRu,
      });
    }
    const workers = heartbeats.toSorted((a, b) => a.worker.localeCompare(b.worker));
    return { activity, throughput, workers, partitions: partitionsOf(heartbeats) };
  }
}
