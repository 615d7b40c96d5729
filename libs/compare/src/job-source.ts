import { type ByteSource, type Counts, type JobSpec, type SourceFile } from '#contracts';
import { isNamedParquet, isSplittable, readRecords } from '#formats';
import { type ByteRange, type Doc, type Parsed, type ReadOptions } from '#mapping';
import { FileError, formatCount, Limiter, messageOf } from '#runtime';
import type { Sources } from '#sources';
import { compareListed, partRange, rejectedRecords, type FileView, type JobView } from '#jobs';

export interface FileProblem {
  /** Absent where it concerns the whole job. */
  file?: string;
  problem: string;
}

/** A file, or one range of a split file: what was loaded in order. */
export interface Piece {
  /** Its place in the job's order. */
  index: number;
  file: SourceFile;
  range?: ByteRange;
  linesBefore: number;
  counts: Counts;
  endedAt: number;
  /** The offsets of the records that were rejected. */
  rejects?: ReadonlySet<number>;
  /** Its file could not be read again, so what was read of it does not count. */
  unreadable: boolean;
}

const PIECES_AT_ONCE = 8;
/** An offset in a file's text and the same place in its bytes differ by at most a byte-order mark. */
const MARK_BYTES = 3;

function whyUnfinished({ state, error }: FileView): string {
  return state === 'failed'
    ? `It failed to load: ${error?.message}`
    : `It has not finished loading: it is ${state}.`;
}

function filesInOrder(view: JobView): FileView[] {
  return [...view.files()].sort((a, b) => compareListed(a.listed, b.listed));
}

export function isStored(record: Parsed, piece: Piece): record is Doc {
  return record.problem === undefined && !piece.rejects?.has(record.offset);
}

async function* pick(batches: AsyncIterable<Parsed[]>, offsets: number[]): AsyncGenerator<Doc> {
  const last = Math.max(...offsets);
  const wanted = new Set(offsets);
  for await (const batch of batches) {
    for (const record of batch) if (record.problem === undefined && wanted.has(record.offset)) yield record;
    if (batch[batch.length - 1].offset >= last) return;
  }
}

/** The files that a job has finished, read again as they were loaded. Any other file is a problem. */
export class JobSource {
  readonly pieces: Piece[] = [];
  totalBytes = 0;
  private readonly faults = new Map<string, FileProblem>();

  private constructor(
    private readonly sources: Sources,
    readonly spec: JobSpec,
    private readonly signal: AbortSignal,
  ) {}

  static async open(view: JobView, sources: Sources, signal: AbortSignal): Promise<JobSource> {
    const source = new JobSource(sources, view.job.spec, signal);
    const rejects = new Map<string, Set<number>>();
    for (const { file, offset } of await rejectedRecords(view)) {
      rejects.set(file.path, (rejects.get(file.path) ?? new Set<number>()).add(offset));
    }
    for (const file of filesInOrder(view)) {
      if (file.state === 'done') source.addFile(file, rejects.get(file.file.path));
      else source.complain(file.file, whyUnfinished(file));
    }
    return source;
  }

  get problems(): FileProblem[] {
    return [...this.faults.values()];
  }

  /** Whether it can be read from any byte. */
  async hasRanges({ range, file }: Piece): Promise<boolean> {
    return range !== undefined || isSplittable(this.bytes(file), this.spec.mapping);
  }

  isParquet({ file }: Piece): boolean {
    return isNamedParquet(file.name, this.spec.mapping);
  }

  bytes(file: SourceFile): ByteSource {
    return this.sources.open(file, this.signal);
  }

  /** Works on a few pieces at a time. A fault of one file is noted, and the others go on. */
  async each(work: (piece: Piece) => Promise<void>, pieces = this.pieces): Promise<void> {
    const limiter = new Limiter(PIECES_AT_ONCE);
    const attempt = async (piece: Piece): Promise<void> => {
      try {
        this.signal.throwIfAborted();
        if (!piece.unreadable) await work(piece);
      } catch (error) {
        if (!(error instanceof FileError)) throw error;
        piece.unreadable = true;
        this.complain(piece.file, messageOf(error));
      }
    };
    await Promise.all(pieces.map((piece) => limiter.run(() => attempt(piece))));
  }

  records(piece: Piece, place: Pick<ReadOptions, 'range' | 'from'> = piece): AsyncIterable<Parsed[]> {
    const { mapping, target } = this.spec;
    const { range, from } = place;
    return readRecords(this.bytes(piece.file), { mapping, partitionKey: target.partitionKey, range, from });
  }

  /** Of a file that can be read in ranges, a stretch that holds the record at this offset. */
  recordsAround(piece: Piece, offset: number): AsyncIterable<Parsed[]> {
    return this.records(piece, {
      range: { start: offset, end: Math.min(piece.file.size, offset + MARK_BYTES + 1) },
    });
  }

  recordsFromRow(piece: Piece, row: number): AsyncIterable<Parsed[]> {
    return this.records(piece, { from: { offset: row, line: row, bytes: 0 } });
  }

  /** The records at these offsets, read by the shortest way that the format allows. */
  async *recordsAt(piece: Piece, offsets: number[]): AsyncGenerator<Doc> {
    if (await this.hasRanges(piece)) {
      for (const offset of offsets) yield* pick(this.recordsAround(piece, offset), [offset]);
    } else if (this.isParquet(piece)) {
      for (const row of offsets) yield* pick(this.recordsFromRow(piece, row), [row]);
    } else yield* pick(this.records(piece), offsets);
  }

  /** Visits each record of a piece. */
  async readAll(piece: Piece, visit: (record: Parsed) => void): Promise<void> {
    let read = 0;
    for await (const batch of this.records(piece)) {
      read += batch.length;
      batch.forEach(visit);
    }
    if (read === piece.counts.read) return;
    const counts = `${formatCount(read)} records, but the job read ${formatCount(piece.counts.read)}`;
    throw new FileError('FileChanged', `It gives ${counts}.`);
  }

  private addFile({ file, tasks }: FileView, rejects?: Set<number>): void {
    this.totalBytes += file.size;
    let linesBefore = 0;
    for (const { part, progress } of tasks) {
      const { cursor, counts } = progress!.checkpoint!;
      const range = part && partRange(file.size, part);
      const index = this.pieces.length;
      this.pieces.push({
        index,
        file,
        range,
        linesBefore,
        counts,
        endedAt: progress!.at,
        rejects,
        unreadable: false,
      });
      linesBefore += cursor.line;
    }
  }

  private complain({ path, name }: SourceFile, problem: string): void {
    if (!this.faults.has(path)) this.faults.set(path, { file: name, problem });
  }
}
