import { decodeEvent, UnsupportedFormatError, type Job, type JobEvent } from '#contracts';
import { answerOf } from '#cosmos';
import type { Broker } from '#queue';
import { repeat, UsageError, type Logger } from '#runtime';
import type { Dispatcher } from '../dispatcher.js';
import { isPostponable } from '../postponer.js';
import type { JobRepository } from '../repository.js';
import { deadFileOf, failureOf, isObsoleteLetter, removeObsoleteLetters, type DeadFile } from '../retry.js';
import { progressOf, statusOf } from '../task-transitions.js';
import type { TrackedJob } from './tracked-job.js';
import type { Tracker } from './tracker.js';

export interface ReconcilerParts {
  tracker: Tracker;
  broker: Broker;
  dispatcher: Dispatcher;
  /** The status containers in which to look for open jobs. */
  findRepositories: () => Promise<JobRepository[]>;
  logger: Logger;
}

const REVIEW_MS = 2000;
const DEAD_LETTERS_MS = 5000;
/** Peeking costs the broker a credit for each letter, so a long dead-letter queue is looked at less often. */
const MS_PER_LETTER = 20;
const REPOSITORIES_MS = 10_000;

function eventIn(body: unknown): JobEvent | undefined {
  try {
    return decodeEvent(body);
  } catch {
    return undefined;
  }
}

function unlessPostponable(error: unknown): false {
  if (isPostponable(error)) return false;
  throw error;
}

/** The tracker's work that no event asks for: open jobs, and what the broker has dead-lettered by itself. */
export class Reconciler {
  private readonly ending = new AbortController();
  private found = { at: -Infinity, repositories: [] as JobRepository[] };
  /** The dead letters that need no more looking at. */
  private noted = new Set<string>();
  private readonly unsupported = new Set<string>();
  private readonly reviewing = new Set<TrackedJob>();

  constructor(private readonly parts: ReconcilerParts) {}

  start(): void {
    const { tracker } = this.parts;
    const { signal } = this.ending;
    const onError = (error: Error): void => tracker.handleError(error);
    // The broker's UsageError is a queue that does not exist yet, which the consumer reports.
    const onQueueError = (error: Error): void => void (error instanceof UsageError || onError(error));
    void repeat(
      () => this.reviewJobs(),
      () => REVIEW_MS,
      signal,
      onError,
    );
    for (const step of [() => this.noteDeadFiles(), () => this.recoverDeadEvents()]) {
      let letters = 0;
      const rest = (): number => DEAD_LETTERS_MS + letters * MS_PER_LETTER;
      void repeat(async () => (letters = await step()), rest, signal, onQueueError);
    }
  }

  stop(): void {
    this.ending.abort();
  }

  private async reviewJobs(): Promise<void> {
    const { tracker } = this.parts;
    const open = new Map<TrackedJob | undefined, Job | undefined>();
    try {
      for (const repository of await this.repositories()) {
        for (const job of await this.openJobs(repository))
          open.set(await tracker.track(repository.address, job.job), job);
      }
      for (const job of this.parts.dispatcher.queue.kind === 'import' ? tracker.jobs.values() : [])
        open.set(job, await job.view.repository.readJob(job.view.job.job));
    } finally {
      // One job that has much to send must not hold up the others.
      for (const job of tracker.jobs.values()) {
        if (this.reviewing.has(job) || !job.needsReview(open.get(job))) continue;
        this.reviewing.add(job);
        job
          .review()
          .catch((error: Error) => this.ending.signal.aborted || tracker.handleError(error))
          .finally(() => this.reviewing.delete(job));
      }
      tracker.releaseOld();
    }
  }

  private async repositories(): Promise<JobRepository[]> {
    // No other process can queue a job on the queue of an `import`.
    if (this.parts.dispatcher.queue.kind === 'import') return [];
    if (this.found.repositories.length === 0 || performance.now() - this.found.at > REPOSITORIES_MS)
      this.found = { repositories: await this.parts.findRepositories(), at: performance.now() };
    return this.found.repositories;
  }

  private async openJobs(repository: JobRepository): Promise<Job[]> {
    try {
      const { jobs, unsupported } = await repository.listJobs('open');
      for (const job of unsupported) {
        if (!this.unsupported.has(job))
          this.parts.logger.warn(new UnsupportedFormatError(`The job ${job}`).message, { job });
        this.unsupported.add(job);
      }
      return jobs.filter((job) => this.parts.dispatcher.serves(job));
    } catch (error) {
      if (answerOf(error)?.statusCode === 404) return [];
      throw error;
    }
  }

  /**
   * A file that ran out of deliveries or expired sends no event, yet must show as failed. And a letter whose file
   * has since been retried, replaced or loaded is removed. Returns how many letters there were.
   */
  private async noteDeadFiles(): Promise<number> {
    const { broker, tracker } = this.parts;
    const views = [...tracker.jobs.values()].map(({ view }) => view);
    const noted = new Set<string>();
    let count = 0;
    let anyObsolete = false;
    for await (const peeked of broker.peekDeadLetters('files')) {
      count++;
      const letter = deadFileOf(peeked);
      const { task } = letter;
      anyObsolete ||= task !== undefined && views.some((view) => isObsoleteLetter(task, view));
      const key = `${letter.id} ${letter.enqueuedAt.getTime()}`;
      if (this.noted.has(key) || (await this.noteDeadFile(letter).catch(unlessPostponable))) noted.add(key);
    }
    this.noted = noted;
    if (anyObsolete) await removeObsoleteLetters(broker, views);
    return count;
  }

  /** False where the job does not show the letter's epoch yet. */
  private async noteDeadFile(letter: DeadFile): Promise<boolean> {
    const { task } = letter;
    if (!task) return true;
    const job = await this.parts.tracker.track(task.address, task.job);
    if (!job || job.view.job.epoch < task.epoch) return false;
    // A task that was withdrawn is sent again, whatever became of its old message.
    if (job.view.job.epoch > task.epoch) return true;
    const progress = failureOf(task, letter);
    const news = statusOf(task.job, task.run, { ...task, progress });
    const known = progressOf(task, (await job.view.repository.readFile(task.job, news.id))?.value);
    if (known === 'obsolete') return true;
    if (known?.error && progress.failure) progress.failure.message += ` Last error: ${known.error.message}`;
    await job.record([news]);
    return true;
  }

  /** Returns how many letters stay. */
  private async recoverDeadEvents(): Promise<number> {
    const { broker, tracker } = this.parts;
    const applied = new Set<string>();
    let left = 0;
    for await (const { id, body } of broker.peekDeadLetters('events')) {
      const event = eventIn(body);
      if (event && (await tracker.apply(event).then(() => true, unlessPostponable))) applied.add(id);
      else left++;
    }
    if (applied.size > 0)
      await broker.takeDeadLetters('events', ({ id }) => Promise.resolve(applied.has(id)));
    return left;
  }
}
