import type { Counts, SourceFile } from '#contracts';
import { partRange, type FileView, type TaskView } from './file-view.js';

/** A file, or one range of a split file: what one task loaded in order. */
export interface LoadedPiece {
  file: SourceFile;
  /** The scan among whose files it is ordered. */
  scan: number;
  range?: { start: number; end: number };
  /** Unknown where an earlier range has not been loaded to its end. */
  linesBefore?: number;
  counts: Counts;
  /** The last page of the ids whose writes met a document. */
  suspects?: string;
  /** Its task failed, so only its first `counts.read` records were loaded. */
  partial: boolean;
  /** The offset after the last of them. */
  endOffset: number;
  endedAt: number;
}

export function placeOf({ listed }: FileView): number {
  return listed.place ?? listed.scan;
}

/** The pieces of a file that have loaded something, of the tasks that `choose` picks. */
export function piecesOf(view: FileView, choose: (task: TaskView) => boolean = () => true): LoadedPiece[] {
  const { file, tasks } = view;
  const pieces: LoadedPiece[] = [];
  let linesBefore: number | undefined = 0;
  for (const task of tasks) {
    const { part, progress, state } = task;
    const { cursor, counts, suspects } = progress?.checkpoint ?? {};
    if (progress && cursor && counts && choose(task)) {
      pieces.push({
        file,
        scan: placeOf(view),
        range: part && partRange(file.size, part),
        linesBefore,
        counts,
        suspects,
        partial: state !== 'done',
        endOffset: cursor.offset,
        endedAt: progress.at,
      });
    }
    linesBefore =
      state === 'done' && linesBefore !== undefined ? linesBefore + (cursor?.line ?? 0) : undefined;
  }
  return pieces;
}
