import { FORMAT_VERSION, randomToken, type Heartbeat, type Job, type Lease } from '#contracts';
import { release, thisProcess, type JobRepository } from '#jobs';

/** A worker's right to write for one job. Others may take it away only once it has gone unrenewed for its duration. */
export class JobLease {
  readonly id = `worker-${randomToken()}`;
  private etag?: string;
  /** The monotonic clock may stand still while the machine is suspended, and the wall clock may be set back. */
  private deadline = { monotonic: -Infinity, wall: -Infinity };

  constructor(
    private readonly repository: JobRepository,
    private readonly job: Pick<Job, 'job' | 'run'>,
    private readonly durationMs: number,
  ) {}

  get held(): boolean {
    return performance.now() < this.deadline.monotonic && Date.now() < this.deadline.wall;
  }

  /** Takes the lease, or extends it. False once it has been revoked or removed. */
  async renew(heartbeat: Heartbeat): Promise<boolean> {
    const { repository, id, durationMs } = this;
    const { job, run } = this.job;
    const deadline = { monotonic: performance.now() + durationMs, wall: Date.now() + durationMs };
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
