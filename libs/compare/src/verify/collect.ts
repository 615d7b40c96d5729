import { streamQuery, type ContainerReader } from '#cosmos';
import type { Doc } from '#mapping';
import { draw, shareOut } from './draw.js';
import { sameContent, type Fingerprint, type Fingerprinter } from './fingerprint.js';
import { isStored, type JobSource, type Piece } from './job-source.js';
import type { VerifyReport } from './report.js';
import { STORED, type Spill } from './spill.js';

/** What is needed to bring both sides of the comparison into the spill. */
export interface Collection {
  source: JobSource;
  reader: ContainerReader;
  fingerprinter: Fingerprinter;
  spill: Spill;
  report: VerifyReport;
  /** Records and documents read so far. */
  progress: { read: number };
  signal: AbortSignal;
}

const PAGE_SIZE = 1000;
const PAGES_AT_ONCE = 8;
const POINT_READS_AT_ONCE = 16;

/** Every record, and every document of the container. */
export async function collectAll({
  source,
  reader,
  fingerprinter,
  spill,
  report,
  progress,
  signal,
}: Collection): Promise<void> {
  const readSource = source.each((piece) =>
    source.readAll(piece, (record) => {
      progress.read++;
      if (isStored(record, piece))
        spill.add(fingerprinter.of(record.body), piece.index, record.offset, record.line);
      else report.rejected++;
    }),
  );
  const scan = async (): Promise<void> => {
    // A page is paid for at once, so under a low cap it has to be small.
    const pageSize = Math.ceil(Math.min(PAGE_SIZE, reader.maxRu ?? Infinity));
    const request = { sql: 'SELECT * FROM c', parallelism: PAGES_AT_ONCE, pageSize, readAhead: false };
    for await (const rows of streamQuery(reader, request)) {
      signal.throwIfAborted();
      progress.read += rows.length;
      for (const row of rows) spill.add(fingerprinter.of(row), STORED);
    }
  };
  await Promise.all([readSource, scan()]);
}

function identityOf({ identityLow, identityHigh }: Fingerprint): string {
  return `${identityLow} ${identityHigh}`;
}

/**
 * Some records, and the documents with their ids and keys. Only the whole source shows whether a record that differs
 * was superseded, so above `mostBytes` that stays undecided. Returns how many of those the job's counts cannot explain.
 */
export async function collectSample(
  collection: Collection,
  sample: number,
  mostBytes: number,
): Promise<number> {
  const { source, reader, fingerprinter, spill, report, progress } = collection;
  const { pieces, spec } = source;
  const displaced = pieces.reduce((sum, { counts }) => sum + counts.replaced + counts.skipped, 0);
  const mayHaveLost = ({ counts }: Piece): boolean =>
    spec.mode === 'create' ? counts.skipped > 0 : displaced > 0 && !spec.mapping.generateId;
  const drawn = new Set<string>();
  const doubted = new Map<string, Fingerprint>();

  const check = async (piece: Piece, record: Doc, line: number): Promise<void> => {
    const print = fingerprinter.of(record.body);
    if (drawn.has(identityOf(print))) return;
    drawn.add(identityOf(print));
    const text = await reader.document(record.id, record.key);
    const stored = text === undefined ? undefined : fingerprinter.of(text);
    progress.read += 2;
    if (stored && !sameContent(print, stored) && mayHaveLost(piece))
      return void doubted.set(identityOf(print), stored);
    spill.add(print, piece.index, record.offset, line);
    if (stored) spill.add(stored, STORED);
  };
  const reach = Math.min(1, mostBytes / source.totalBytes);
  const shares = shareOut(pieces, sample);
  await source.each(async (piece) => {
    const checks: Promise<void>[] = [];
    const isSpread = await draw(source, piece, shares[piece.index], reach, async (record, hasLine) => {
      if (!isStored(record, piece)) return void report.rejected++;
      const checked = check(piece, record, hasLine ? record.line : 0);
      // Its failure is thrown when its turn comes.
      checked.catch(() => undefined);
      if (checks.push(checked) >= POINT_READS_AT_ONCE) await checks.shift();
    }).finally(() => Promise.all(checks));
    if (!isSpread) report.filesSampledAtStart++;
  });

  if (doubted.size === 0) return 0;
  if (reach < 1) {
    report.undecided = doubted.size;
    return Math.max(0, doubted.size - displaced);
  }
  for (const stored of doubted.values()) spill.add(stored, STORED);
  await source.each((piece) =>
    source.readAll(piece, (record) => {
      const print = isStored(record, piece) && fingerprinter.of(record.body);
      if (print && doubted.has(identityOf(print))) spill.add(print, piece.index, record.offset, record.line);
    }),
  );
  return 0;
}
