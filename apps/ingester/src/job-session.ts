import type { Heartbeat, Job } from '#contracts';
import { RuBudget, type BulkWriter } from '#cosmos';
import { AccessError, messageOf, repeat, sleep, type Logger } from '#runtime';
import type { StatusStore } from '#status';
import { Interruption } from './interruption.js';
import { Meter } from './meter.js';
import { ruShare } from './ru-share.js';

/** A task in hand, as its job sees it. */
export interface Member {
  readonly run: number;
  stop(cause: Error): void;
}

const POLL_MS = 2000;
const CAPPED_POLL_MS = 1000;

/**
 * A worker's tie to one job. It watches the job for pause, cancel, restart and a new cap, tells the others
 * what this worker is doing, and holds this worker to its share of the cap.
 */
export class JobSession {
  readonly meter = new Meter();
  readonly budget = new RuBudget();
  readonly members = new Set<Member>();
  writer?: BulkWriter;
  /** Set by a file that had to wait for the budget. */
  capped = true;
  private readonly ending = new AbortController();
  private last = { at: performance.now(), meter: new Meter(), charges: new Map<string, number>() };
  private cap = Infinity;
  private announced = false;
  private reading?: Promise<void>;

  private constructor(
    readonly store: StatusStore,
    private readonly worker: string,
    public job: Job,
    private readonly logger: Logger,
  ) {}

  /** Undefined when the job is not in the status container. */
  static async open(
    store: StatusStore,
    id: string,
    worker: string,
    logger: Logger,
  ): Promise<JobSession | undefined> {
    const job = await store.awaitJob(id);
    if (!job) return undefined;
    const session = new JobSession(store, worker, job, logger);
    if (job.maxRu) await session.beat();
    void session.watch();
    return session;
  }

  /** The mean charge of a record so far. */
  get cost(): number {
    const { requestCharge, records, rejected } = this.meter;
    return records > rejected ? requestCharge / (records - rejected) : 10;
  }

  /** Why a task of this run must not be worked on, if there is a reason. */
  objection(run: number): Interruption | undefined {
    if (run < this.job.run) return new Interruption('obsolete');
    return run === this.job.run && this.job.control !== 'run' ? new Interruption('pause') : undefined;
  }

  /** Reads the job again, and stops the tasks that it no longer wants. */
  refresh(): Promise<void> {
    return (this.reading ??= this.read().finally(() => (this.reading = undefined)));
  }

  async close(): Promise<void> {
    this.ending.abort();
    // A heartbeat that stays behind only grows stale.
    if (this.announced) await this.store.removeHeartbeat(this.job.job, this.worker).catch(() => undefined);
  }

  private async read(): Promise<void> {
    const job = await this.store.awaitJob(this.job.job);
    this.job = job ?? { ...this.job, run: Infinity };
    for (const member of this.members) {
      const objection = this.objection(member.run);
      if (objection) member.stop(objection);
    }
  }

  private async watch(): Promise<void> {
    const { signal } = this.ending;
    const rest = (): number => (this.job.maxRu ? CAPPED_POLL_MS : POLL_MS);
    const onError = (error: Error): void => {
      if (error instanceof AccessError) this.members.forEach((member) => member.stop(error));
      else this.logger.warn(`Cannot keep in touch with the job: ${messageOf(error)}`, { job: this.job.job });
    };
    await sleep(CAPPED_POLL_MS, signal);
    await Promise.all([
      repeat(() => this.refresh(), rest, signal, onError),
      repeat(() => this.beat(), rest, signal, onError),
    ]);
  }

  private async beat(): Promise<void> {
    const { store, job, worker } = this;
    this.announced = true;
    const now = await store.writeHeartbeat({ job: job.job, run: job.run, worker, ...this.measure() });
    const { maxRu } = this.job;
    const share = maxRu ? ruShare(maxRu, worker, await store.readHeartbeats(job.job, now)) : Infinity;
    this.budget.setRate(share);
    // The cap acts where records are read, so under a lower one the queued writes must first be let run out.
    if ((maxRu ?? Infinity) < this.cap)
      this.budget.spend(Math.min(share * 2, (this.writer?.queued ?? 0) * this.cost));
    this.cap = maxRu ?? Infinity;
  }

  private measure(): Omit<Heartbeat, 'v' | 'type' | 'id' | 'job' | 'run' | 'worker'> {
    const { meter, last, capped } = this;
    const at = performance.now();
    const rate = (now: number, before = 0): number =>
      Math.round(((now - before) * 1000) / Math.max(1, at - last.at));
    const charges = new Map(this.writer?.lanes.map((lane) => [lane.rangeId, lane.totals.charge]));
    this.last = { at, meter: new Meter().add(meter), charges };
    // A worker that has only just come, or has only just got a cap, is taken to want its share.
    this.capped = !this.budget.limited;
    return {
      at: Date.now(),
      files: this.members.size,
      recordsPerSecond: rate(meter.records, last.meter.records),
      bytesPerSecond: rate(meter.bytes, last.meter.bytes),
      ruPerSecond: rate(meter.requestCharge, last.meter.requestCharge),
      throttledPerSecond: rate(meter.throttled, last.meter.throttled),
      capped,
      partitions: Object.fromEntries(
        [...charges].map(([id, charge]) => [id, rate(charge, last.charges.get(id) ?? charge)]),
      ),
    };
  }
}
