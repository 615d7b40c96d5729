import type { Checkpoint, FileTask } from '#contracts';
import { FileLoad, type LoadParts } from './file-load.js';
import { RejectLog } from './reject-log.js';
import type { Batches } from './small-file.js';
import { SuspectLog } from './suspect-log.js';

/** What a delivery does once it holds its task. */
export interface Work {
  /** Resolves once all is done. Otherwise throws why not. */
  run(): Promise<void>;
  stop(cause: Error): void;
  /** Whether it ended with writes unanswered, which may still be on their way. */
  interrupted(): boolean;
  /** Where it stands, once all that a later delivery needs of the work before that point is stored. */
  checkpoint(): Promise<Checkpoint | undefined>;
}

export type WorkParts = Omit<LoadParts, 'results'>;

/** Loads a file or range. `isResumed` says that an earlier delivery may have written some of it. */
export function loadWork(parts: WorkParts, task: FileTask, records: Batches, isResumed: boolean): Work {
  const { session, from } = parts;
  const rejects = new RejectLog(session.repository, task, session.job.spec.mapping);
  const allowance = session.allowances[isResumed ? 'resumed' : 'fresh'];
  // Generated ids never repeat.
  const suspects = session.job.spec.mapping.generateId
    ? undefined
    : new SuspectLog(session.repository.orderStore(session.job), allowance, from);
  const load = new FileLoad({ ...parts, results: { rejects, suspects } });
  return {
    run: () => load.run(records),
    stop: (cause) => load.stop(cause),
    interrupted: () => load.interrupted,
    async checkpoint() {
      const reached = load.checkpoint();
      const [page] = await Promise.all([suspects?.flush(), rejects.flush()]);
      return reached && { ...reached, suspects: page };
    },
  };
}
