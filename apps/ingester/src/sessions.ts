import type { FileTask } from '#contracts';
import { BulkWriter, describeContainer, TargetGoneError, type WriterKind } from '#cosmos';
import type { CosmosAccount } from '#jobs';
import { shared, type Logger } from '#runtime';
import { JobSession } from './job-session.js';
import { Meter } from './meter.js';
import type { JobUsage } from './usage.js';

/** A session outlives its last file by this long, as the next is usually on its way. */
const LINGER_MS = 3000;

/** The jobs that this worker is working on, and the one writer of each container. */
export class Sessions {
  private readonly opening = new Map<string, Promise<JobSession | undefined>>();
  private readonly open = new Map<JobSession, { key: string; usedAt: number }>();
  private readonly writers = new Map<string, Promise<BulkWriter>>();
  /** By job: the work of closed sessions, less all that `takeUsage` has given out. */
  private readonly untaken = new Map<string, Meter>();

  constructor(
    private readonly account: CosmosAccount,
    private readonly worker: string,
    private readonly writerKind: WriterKind,
    private readonly logger: Logger,
  ) {}

  /** Undefined when the task's job is no longer in the status container. */
  async of({ home, job }: FileTask): Promise<JobSession | undefined> {
    const key = `${job}:${home.container}`;
    const store = this.account.store(home);
    const session = await shared(this.opening, key, () =>
      JobSession.open(store, job, this.worker, this.logger),
    );
    if (session) this.open.set(session, { key, usedAt: performance.now() });
    return session;
  }

  async writerFor(session: JobSession): Promise<BulkWriter> {
    const { cosmos } = this.account;
    const { target } = session.job.spec;
    session.writer = await shared(this.writers, target.rid, async () => {
      const info = await describeContainer(cosmos, target);
      if (info?.rid !== target.rid) throw new TargetGoneError(target);
      return BulkWriter.open(cosmos, info, this.writerKind);
    });
    if (session.writer.gone) throw session.writer.gone;
    return session.writer;
  }

  /** Partitions that could take more. Those of a capped job are underfed by design. */
  underfedPartitions(): number {
    const busy = [...this.open.keys()].filter(
      (session) => session.members.size > 0 && !session.budget.limited,
    );
    const writers = new Set(busy.flatMap((session) => session.writer ?? []));
    return [...writers].reduce((sum, writer) => sum + writer.underfedPartitions(), 0);
  }

  /** Each job's work since the last call. */
  takeUsage(): JobUsage[] {
    const jobs = new Map([...this.untaken].map(([job, work]) => [job, { work, files: 0 }]));
    this.untaken.clear();
    for (const {
      job: { job },
      meter,
      members,
    } of this.open.keys()) {
      const { work, files } = jobs.get(job) ?? { work: new Meter(), files: 0 };
      jobs.set(job, { work: work.add(meter), files: files + members.size });
      this.untaken.set(job, (this.untaken.get(job) ?? new Meter()).add(meter, -1));
    }
    return [...jobs].map(([job, { work, files }]) => {
      const { created, replaced, skipped, rejected, throttled, requestCharge, bytes } = work;
      return {
        job,
        files,
        records: { created, replaced, skipped, rejected },
        throttled,
        requestCharge,
        bytes,
      };
    });
  }

  /** Ends the sessions that have had no file for this long. */
  async closeIdle(idleMs = LINGER_MS): Promise<void> {
    const now = performance.now();
    const closing: Promise<void>[] = [];
    for (const [session, use] of this.open) {
      if (session.members.size > 0) use.usedAt = now;
      if (now - use.usedAt < idleMs) continue;
      this.open.delete(session);
      this.opening.delete(use.key);
      const { job } = session.job;
      this.untaken.set(job, (this.untaken.get(job) ?? new Meter()).add(session.meter));
      closing.push(session.close());
    }
    await Promise.all(closing);
  }
}
