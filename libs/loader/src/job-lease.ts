import { FORMAT_VERSION, randomToken, type Heartbeat, type Job, type Lease } from '#contracts';
import { release, thisProcess, type JobRepository } from '#jobs';

export interface LeaseTimes {
  leaseMs: number;
  /** The longest that a write is on its way. */
  writeMs: number;
}

/** A worker's right to write for one job. Others may take it away only once it has gone unrenewed for its duration. */
export class JobLease {
  readonly id = `worker-${randomToken()}`;
  private etag?: string;
  /** The monotonic clock may stand still while the machine is suspended, and the wall clock may be set back. */
  private deadline = { monotonic: -Infinity, wall: -Infinity };

  constructor(
    private readonly repository: JobRepository,
    private readonly job: Pick<Job, 'job' | 'run'>,
    private readonly times: LeaseTimes,
  ) {}

  /** Whether a write may be sent: it would be over before the lease is. */
  get held(): boolean {
    return performance.now() < this.deadline.monotonic && Date.now() < this.deadline.wall;
  }

  /** Takes the lease, or extends it. False once it has been revoked or removed. */
  async renew(heartbeat: Heartbeat): Promise<boolean> {
    const { repository, id } = this;
    const { leaseMs: durationMs, writeMs } = this.times;
    const { job, run } = this.job;
    const heldMs = durationMs - writeMs;
    const deadline = { monotonic: performance.now() + heldMs, wall: Date.now() + heldMs };
    const lease: Lease = { v: FORMAT_VERSION, type: 'worker', id, job, run, durationMs, heartbeat };
    const written = await repository.writeLease({ ...lease, process: thisProcess() }, this.etag);
    if (written) this.deadline = deadline;
    // A write whose reply was lost fails its own repeat, so the next renewal starts from what is stored.
    const stored = written ?? (await repository.readLease(job, id));
    this.etag = stored?.etag;
    return stored?.value.heartbeat !== undefined;
  }

  /** Call it once nothing more will be written. */
  async release(): Promise<void> {
    this.deadline = { monotonic: -Infinity, wall: -Infinity };
    await release(this.repository, this.job.job, this.id);
  }
}
