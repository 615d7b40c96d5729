import {
  fileStatusId,
  type Checkpoint,
  type Failure,
  type FileState,
  type FileTask,
  type Progress,
} from '#contracts';
import { taskEnvelope, type Connections } from '#jobs';
import { isSplittable, readRecords } from '#formats';
import { abortable, messageOf, repeat, sleep, type Logger } from '#runtime';
import { laterCheckpoint, partRange, taskKey } from '#status';
import { FileLoad } from './file-load.js';
import type { Held, Intake } from './intake.js';
import { Interruption } from './interruption.js';
import type { JobSession, Member } from './job-session.js';
import { RejectLog } from './reject-log.js';
import type { Reporter } from './reporter.js';
import type { Sessions } from './sessions.js';

export interface Worker {
  logger: Logger;
  name: string;
  connections: Connections;
  sessions: Sessions;
  intake: Intake;
  reporter: Reporter;
}

/** A file that ends sooner costs the status container one write. */
const FIRST_REPORT_MS = 700;
const REPORT_MS = 2000;
/** A worker that has not reported on a task for this long is taken to have let go of it. */
const SILENCE_MS = 9000;
/** A split file's status is one document, which must stay cheap to write. */
const MOST_PARTS = 64;

/** One delivery of one task: from its stored status, through the load, to its last checkpoint. */
export class TaskRun implements Member, Held {
  readonly run: number;
  readonly size: number;
  blocked = false;
  standingBy = false;
  session?: JobSession;
  /** The latest checkpoint whose rejected records are stored. */
  checkpoint?: Checkpoint;
  private readonly startedAt = Date.now();
  private readonly stopping = new AbortController();
  private loading?: { load: FileLoad; rejects: RejectLog };

  constructor(
    private readonly worker: Worker,
    readonly task: FileTask,
    readonly redeliveries: number,
  ) {
    this.run = task.run;
    this.size = task.file.size / (task.part?.count ?? 1);
    this.checkpoint = task.from;
  }

  /** Aborts, with the cause, once the task is to be put down. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  stop(cause: Error): void {
    this.loading?.load.stop(cause);
    this.stopping.abort(cause);
  }

  /** Resolves once the task's work is stored or handed on, and the tracker is told. Throws why not. */
  async execute(): Promise<void> {
    const { task, signal } = this;
    const session = await abortable(this.join(), signal);
    const stored = await abortable(this.awaitTurn(session), signal);
    this.checkpoint = laterCheckpoint(this.checkpoint, stored?.checkpoint);
    if (await abortable(this.fanOut(session), signal)) return;

    const writer = await abortable(this.worker.sessions.writerFor(session), signal);
    signal.throwIfAborted();
    const { mapping, target } = session.job.spec;
    const from = this.checkpoint;
    const rejects = new RejectLog(session.store, task);
    const load = new FileLoad({ session, writer, intake: this.worker.intake, held: this, rejects, from });
    this.loading = { load, rejects };
    const records = readRecords(this.worker.connections.sources.open(task.file, signal), {
      mapping,
      partitionKey: target.partitionKey,
      from: from?.cursor,
      range: task.part && partRange(task.file.size, task.part),
    });
    const ended = new AbortController();
    const firstReport = setTimeout(() => void this.reportUntil(ended.signal), FIRST_REPORT_MS);
    try {
      await load.run(records);
      await abortable(this.advance(), signal);
    } finally {
      clearTimeout(firstReport);
      ended.abort(null);
    }
    await this.report('done');
  }

  /** Moves the checkpoint up to where the load stands, once the rejected records before that are stored. */
  async advance(): Promise<void> {
    if (!this.loading) return;
    const reached = this.loading.load.checkpoint();
    await this.loading.rejects.flush();
    this.checkpoint = laterCheckpoint(this.checkpoint, reached);
  }

  report(state: FileState, error?: Failure): Promise<void> {
    const { task, startedAt, checkpoint, redeliveries } = this;
    const progress = {
      state,
      attempt: task.attempt,
      redeliveries,
      startedAt,
      at: Date.now(),
      checkpoint,
      error,
    };
    return this.worker.reporter.report(task, { ...progress, worker: this.worker.name });
  }

  private async join(): Promise<JobSession> {
    const session = await this.worker.sessions.of(this.task);
    if (!session) {
      this.worker.logger.warn('Its job is no longer in the status container, so it is dropped.', {
        job: this.task.job,
        file: this.task.file.name,
      });
      throw new Interruption('obsolete');
    }
    // The message may be newer than what we know of the job: of a new run, or sent after a resume.
    if (session.job.run < this.run || session.job.control !== 'run' || this.task.attempt > 0)
      await session.refresh();
    this.signal.throwIfAborted();
    this.session = session;
    session.members.add(this);
    const objection = session.objection(this.run);
    if (objection) throw objection;
    return session;
  }

  /** What the status container knows of this task. Throws where it shows that this message is not needed. */
  private async storedProgress({ store }: JobSession): Promise<Progress | undefined> {
    const { job, run, file, scan, part, attempt } = this.task;
    const status = (await store.readFile(job, fileStatusId(file)))?.value;
    if (status?.run !== run) return undefined;
    if (status.file.version !== file.version) {
      if (status.scan > scan) throw new Interruption('obsolete');
      return undefined;
    }
    const progress = status.tasks[taskKey(part)] as Progress | undefined;
    if (progress && (progress.state === 'done' || progress.attempt > attempt))
      throw new Interruption('obsolete');
    return progress;
  }

  /**
   * Waits while another worker is visibly loading this task, as after a double scan beyond the broker's window.
   * The message is kept meanwhile: it may be the only one, if the other's lock has vanished without its knowing.
   */
  private async awaitTurn(session: JobSession): Promise<Progress | undefined> {
    for (let seen = { at: 0, since: 0 }; ; await sleep(SILENCE_MS / 6, this.signal)) {
      this.signal.throwIfAborted();
      const progress = await this.storedProgress(session);
      const taken = progress?.state === 'running' && progress.attempt === this.task.attempt;
      if (progress && progress.at !== seen.at) seen = { at: progress.at, since: performance.now() };
      this.standingBy =
        taken && this.redeliveries <= progress.redeliveries && performance.now() - seen.since < SILENCE_MS;
      if (!this.standingBy) return progress;
    }
  }

  /** Under `--split`, queues a large file's byte ranges in its place. */
  private async fanOut({ job }: JobSession): Promise<boolean> {
    const { task } = this;
    const { sources, broker } = this.worker.connections;
    if (task.part || !job.splitBytes || task.file.size <= job.splitBytes) return false;
    if (!(await isSplittable(sources.open(task.file, this.signal), job.spec.mapping))) return false;
    const count = Math.min(MOST_PARTS, Math.ceil(task.file.size / job.splitBytes));
    const parts = Array.from({ length: count }, (_, index) =>
      taskEnvelope({ ...task, part: { index, count } }),
    );
    await broker.send('files', parts);
    return true;
  }

  private reportUntil(signal: AbortSignal): Promise<void> {
    const { job, file } = this.task;
    const tell = async (): Promise<void> => {
      await this.advance();
      if (!signal.aborted) await this.report('running');
    };
    // With many files in hand, each reports less often, to spare the status container.
    const rest = (): number => REPORT_MS + Math.min(2000, this.worker.intake.files * 30);
    return repeat(tell, rest, signal, (error) =>
      this.worker.logger.warn(`Cannot report progress: ${messageOf(error)}`, { job, file: file.name }),
    );
  }
}
