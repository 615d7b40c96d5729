import { fileId, type Reject, type SourceFile } from '#contracts';
import { hidesFields } from '#mapping';
import type { FileView } from './file-view.js';
import type { JobView } from './job-view.js';

export interface RejectedRecord extends Pick<Reject, 'offset' | 'reason' | 'excerpt' | 'whole'> {
  file: SourceFile;
  /** In a split file it is known only once the parts before it are done. */
  line?: number;
}

function lineOf({ tasks }: FileView, { part, line }: Reject): number | undefined {
  const before = tasks.slice(0, part ?? 0);
  if (before.length < (part ?? 0) || before.some((task) => task.state !== 'done')) return undefined;
  return before.reduce((sum, task) => sum + (task.progress?.checkpoint?.cursor.line ?? 0), line);
}

/** The rejected records of the job's present files, by file and position; with `most`, some of them. */
export async function rejectedRecords(view: JobView, most?: number): Promise<RejectedRecord[]> {
  const rejects = await view.repository.readRejects(view.job, most);
  const files = new Map<string, FileView>();
  for (const file of rejects.length > 0 ? view.files() : []) {
    if (file.state !== 'done' || file.counts.rejected > 0) files.set(fileId(file.file), file);
  }
  // Format 1 stored excerpts also for a job that drops fields.
  const hidden = hidesFields(view.job.spec.mapping) && { excerpt: '', whole: false };
  return rejects
    .flatMap((reject) => {
      const { offset, reason, excerpt, whole } = { ...reject, ...hidden };
      const file = files.get(reject.fileId);
      return file ? { file: file.file, line: lineOf(file, reject), offset, reason, excerpt, whole } : [];
    })
    .sort((a, b) => (a.file.name === b.file.name ? a.offset - b.offset : a.file.name < b.file.name ? -1 : 1));
}
