import { hostname } from 'node:os';
import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { fileTaskSchema, type Failure } from '#contracts';
import { TargetGoneError, type WriterKind } from '#cosmos';
import { Connections, steer, taskEnvelope } from '#jobs';
import type { DeliveryContext, Outcome } from '#queue';
import { abortable, AccessError, backoff, FileError, messageOf, sleep, UsageError, Logger } from '#runtime';
import { Intake } from './intake.js';
import { Interruption } from './interruption.js';
import { Reporter } from './reporter.js';
import { Sessions } from './sessions.js';
import { TaskRun, type Worker } from './task-run.js';
import type { JobUsage } from './usage.js';

export const INGESTER_OPTIONS = Symbol('IngesterOptions');

export interface IngesterOptions {
  writer: WriterKind;
  /** Files at once. Without it, the number adapts. */
  concurrency?: number;
  /** This process can do no more work, and should stop. */
  onFatal: (error: Error) => void;
}

const ADAPT_MS = 200;
/** How long a worker that is leaving waits for each thing that it can do without. */
const PARTING_MS = 3000;
const MESSAGE_CHARACTERS = 2000;
const DONE: Outcome = { kind: 'done' };

function briefly(work: Promise<unknown>): Promise<unknown> {
  return abortable(work, AbortSignal.timeout(PARTING_MS)).catch(() => undefined);
}

function failureOf(error: Error): Failure {
  const reason = error instanceof FileError ? error.reason : 'Error';
  return { reason, message: messageOf(error).slice(0, MESSAGE_CHARACTERS).toWellFormed() };
}

/** Turns each message of the files queue into an outcome. */
@Injectable()
export class IngesterService implements OnApplicationBootstrap {
  private readonly worker: Worker;
  private readonly runs = new Set<TaskRun>();
  private readonly leaving = new AbortController();
  private timer?: NodeJS.Timeout;

  constructor(
    connections: Connections,
    @Inject(INGESTER_OPTIONS) private readonly options: IngesterOptions,
    private readonly logger: Logger,
  ) {
    const name = `${hostname()}-${process.pid}`;
    const sessions = new Sessions(connections.account, name, options.writer, logger);
    const intake = new Intake(options.concurrency);
    this.worker = { name, connections, sessions, intake, logger, reporter: new Reporter(connections.broker) };
  }

  onApplicationBootstrap(): void {
    const { intake, sessions } = this.worker;
    this.timer = setInterval(() => {
      intake.adapt(sessions.underfedPartitions());
      void sessions.closeIdle();
    }, ADAPT_MS).unref();
  }

  capacity(): number {
    return this.leaving.signal.aborted ? 0 : this.worker.intake.capacity();
  }

  /** Each job's work since the last call. */
  takeUsage(): JobUsage[] {
    return this.worker.sessions.takeUsage();
  }

  async take(body: unknown, delivery: DeliveryContext): Promise<Outcome> {
    const task = fileTaskSchema.safeParse(body).data;
    if (!task) {
      const description = 'This is not a file task that this release of cosmos-ingest can read.';
      return { kind: 'dead-letter', reason: 'UnreadableMessage', description };
    }
    const run = new TaskRun(this.worker, task, delivery.redeliveries);
    if (this.leaving.signal.aborted || !this.worker.intake.admit(run)) return this.handBack(run);
    this.runs.add(run);
    delivery.lockLost.addEventListener('abort', () => run.stop(new Interruption('lock-lost')));
    try {
      await run.execute();
      // An import shows a progress bar instead.
      this.logger[this.worker.connections.via === 'import' ? 'debug' : 'info']('Finished', {
        job: task.job,
        file: task.file.name,
        part: task.part?.index,
        ...run.checkpoint?.counts,
      });
      return DONE;
    } catch (error) {
      return await this.answer(run, error as Error);
    } finally {
      run.session?.members.delete(run);
      this.worker.intake.release(run);
      this.runs.delete(run);
    }
  }

  /** Takes no more files, and puts down those in hand. */
  leave(): void {
    this.leaving.abort(new Interruption('hand-back'));
    for (const run of this.runs) run.stop(this.leaving.signal.reason as Error);
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await briefly(this.worker.sessions.closeIdle(0));
  }

  private async answer(run: TaskRun, error: Error): Promise<Outcome> {
    const fields = { job: run.task.job, file: run.task.file.name };
    if (error instanceof Interruption) return this.putDown(run, error.kind);
    if (error instanceof TargetGoneError) return this.stopJob(run, 'cancel', error);
    if (error instanceof AccessError || error instanceof UsageError) return this.stopJob(run, 'halt', error);
    const failure = failureOf(error);
    try {
      await abortable(run.advance(), run.signal);
    } catch (cause) {
      if (cause instanceof Interruption || cause instanceof AccessError) return this.answer(run, cause);
    }
    if (error instanceof FileError) {
      this.logger.error(failure.message, fields);
      await run.report('failed', failure);
      return { kind: 'dead-letter', reason: failure.reason, description: failure.message };
    }
    this.logger.warn(`It will be tried again: ${failure.message}`, fields);
    await run.report('queued', failure);
    await sleep(backoff(run.redeliveries, 500, 30_000), run.signal);
    return { kind: 'retry' };
  }

  private async putDown(run: TaskRun, kind: Interruption['kind']): Promise<Outcome> {
    if (kind === 'obsolete') return DONE;
    if (kind === 'lock-lost') {
      this.logger.warn('Its lock was lost, so it is left to the next delivery.', {
        job: run.task.job,
        file: run.task.file.name,
      });
      return { kind: 'retry' };
    }
    await briefly(run.advance());
    if (kind === 'pause') {
      // The tracker queues it again when the job resumes, so it takes no lock and no worker meanwhile.
      await run.report('paused');
      return DONE;
    }
    await briefly(run.report('queued'));
    return this.handBack(run);
  }

  /** A new message in place of the old one, which counts no delivery against the file. */
  private handBack({ task, checkpoint }: TaskRun): Outcome {
    return {
      kind: 'hand-back',
      next: taskEnvelope({ ...task, attempt: task.attempt + 1, from: checkpoint }),
    };
  }

  /** Stops the task's job with the cause. A worker that cannot even do that is of no use to any job. */
  private async stopJob(run: TaskRun, control: 'halt' | 'cancel', error: Error): Promise<Outcome> {
    const { session, task } = run;
    const { message } = failureOf(error);
    try {
      if (!session) throw error;
      if (session.job.control === 'run') {
        await abortable(
          steer(session.store, task.job, control, message).then(() => session.refresh()),
          this.leaving.signal,
        );
        this.logger.error(message, { job: task.job, file: task.file.name });
      }
    } catch (cause) {
      if (!(cause instanceof Interruption)) {
        await briefly(this.worker.reporter.blocked(task, message));
        this.leave();
        this.options.onFatal(error);
      }
      return this.putDown(run, 'hand-back');
    }
    return this.putDown(run, 'pause');
  }
}
