import type { FileTask, JobEvent, Progress, Report } from '#contracts';
import type { Dispatcher } from '#jobs';
import { AccessError, sleep, UsageError } from '#runtime';
import { Interruption } from './interruption.js';

/** Even with the longest names, this many fit in a 256 KB message. */
const REPORTS_PER_EVENT = 12;
const GAP_MS = 10;

/** Sends tasks' reports to the tracker, gathering those that come while a send is under way. */
export class Reporter {
  private waiting = new Map<string, { task: FileTask; reports: Report[] }>();
  private next?: Promise<void>;
  private last: Promise<unknown> = Promise.resolve();

  /** @param onRefused The events queue is missing or closed to this worker, which is its own fault and no job's. */
  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly onRefused: (error: Error) => void,
  ) {}

  /** Resolves once the broker has the report. */
  report(task: FileTask, progress: Progress): Promise<void> {
    const key = `${task.job}:${task.run}:${task.address.container}`;
    const group = this.waiting.get(key) ?? { task, reports: [] };
    this.waiting.set(key, group);
    group.reports.push({ file: task.file, scan: task.scan, part: task.part, progress });
    if (!this.next) {
      this.next = this.last.then(() => this.send());
      this.last = this.next.catch(() => undefined).then(() => sleep(GAP_MS));
    }
    return this.next;
  }

  /** Tells the tracker why this worker cannot work on the task's job. */
  blocked(task: FileTask, blocked: string): Promise<void> {
    return this.dispatcher.publish([{ ...task, reports: [], blocked }]);
  }

  private send(): Promise<void> {
    const events: Omit<JobEvent, 'v'>[] = [];
    for (const { task, reports } of this.waiting.values()) {
      while (reports.length > 0) events.push({ ...task, reports: reports.splice(0, REPORTS_PER_EVENT) });
    }
    this.waiting = new Map();
    this.next = undefined;
    return this.dispatcher.publish(events).catch((error: Error) => {
      if (!(error instanceof UsageError || error instanceof AccessError)) throw error;
      this.onRefused(error);
      throw new Interruption('hand-back');
    });
  }
}
