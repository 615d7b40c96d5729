import { FORMAT_VERSION, type FileTask, type Job, type Step } from '#contracts';
import { attemptOf, dueScan, isUnfinished, type FileView } from './file-view.js';
import { closeScans } from './job-transitions.js';
import type { JobView } from './job-view.js';

/** A step that ingesters carry out. Its functions are pure, and are given a view that covers the job. */
interface StepRules {
  /** The tasks that are not known to have ended, of the files that came after the scan `after`. */
  tasks(job: Job, view: JobView, after: number): Iterable<FileTask>;
  /** The job once none is left. */
  next(job: Job, view: JobView, now: number): Job;
}

/** Whether a file belongs to the scans that are being loaded or closed. A view that lags cannot get this wrong. */
export function isAdmitted({ closed, admitted }: Job, { listed }: FileView): boolean {
  return dueScan(listed) > closed && dueScan(listed) <= admitted;
}

const STEPS: Partial<Record<Step, StepRules>> = {
  load: {
    *tasks(job, view, after) {
      const { address } = view.repository;
      const common = { v: FORMAT_VERSION, address, job: job.job, run: job.run, epoch: job.epoch } as const;
      for (const file of view.files()) {
        const { listed } = file;
        if (!isUnfinished(file) || !isAdmitted(job, file) || dueScan(listed) <= after) continue;
        for (const { part } of file.tasks.filter(isUnfinished))
          yield { ...common, file: listed.file, scan: listed.scan, part, attempt: attemptOf(listed) };
      }
    },
    next: (job, _view, now) => closeScans(job, now),
  },
};

/** The tasks of the job's step that are still to be put on the queue. */
export function unsentTasks(job: Job, view: JobView): FileTask[] {
  return [...(STEPS[job.step]?.tasks(job, view, job.sent ?? 0) ?? [])];
}

/** Whether the job's step has tasks that have not ended. */
export function hasWork(job: Job, view: JobView): boolean {
  const [task] = STEPS[job.step]?.tasks(job, view, 0) ?? [];
  return task !== undefined;
}

/** The transition through every step that has nothing left to do. */
export function advance(job: Job, view: JobView, now: number): Job {
  const rules = STEPS[job.step];
  if (!rules || job.control !== 'run' || job.scan.unfinished || hasWork(job, view)) return job;
  return advance(rules.next(job, view, now), view, now);
}
