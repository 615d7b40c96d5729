import { buffer } from 'node:stream/consumers';
import type { Parsed } from '#mapping';
import type { JobSource, Piece } from '../job-source.js';

/** `hasLine` is false for a record that was jumped to. */
type Take = (record: Parsed, hasLine: boolean) => Promise<void>;

/** Reading this much straight through costs about as much as one jump. */
const JUMP_BYTES = 64 * 1024;
/** Each entry into a Parquet file decodes part of a row group. */
const PARQUET_ENTRIES = 8;

/** `count` rising whole numbers below `end`, one from each equal stretch. */
function spread(count: number, end: number): number[] {
  return Array.from({ length: Math.min(count, end) }, (_, index) => {
    const [from, to] = [index, index + 1].map((edge) => Math.floor((edge * end) / Math.min(count, end)));
    return from + Math.floor(Math.random() * (to - from));
  });
}

async function takeByIndex(
  batches: AsyncIterable<Parsed[]>,
  indexes: number[],
  take: Take,
  hasLine = true,
): Promise<void> {
  let passed = 0;
  let next = 0;
  for await (const batch of batches) {
    for (; indexes[next] < passed + batch.length; next++) await take(batch[indexes[next] - passed], hasLine);
    if (next === indexes.length) return;
    passed += batch.length;
  }
}

/** How many of a sample's records come from each piece: in proportion to its records. */
export function shareOut(pieces: readonly Piece[], sample: number): number[] {
  const total = pieces.reduce((sum, { counts }) => sum + counts.read, 0);
  const points = spread(sample, total);
  let end = 0;
  let next = 0;
  return pieces.map(({ counts }) => {
    const first = next;
    for (end += counts.read; points[next] < end;) next++;
    return next - first;
  });
}

/**
 * Draws about `count` records from all over a piece. Where it cannot jump to each, it reads the share `reach` of it.
 * Returns false where that was only the start.
 */
export async function draw(
  source: JobSource,
  piece: Piece,
  count: number,
  reach: number,
  take: Take,
): Promise<boolean> {
  const { file, counts } = piece;
  const { start, end } = piece.range ?? { start: 0, end: file.size };
  const recordBytes = Math.ceil((end - start) / counts.read);
  if (count === 0) {
    // Reading one byte shows that the file is still the version that was loaded.
    await buffer(source.bytes(file).read(0, 1));
    return true;
  }
  const isDense = end - start <= count * Math.max(JUMP_BYTES, 4 * recordBytes);
  const canJump = await source.hasRanges(piece);
  if (canJump && !isDense) {
    for (const point of spread(count, end - start)) {
      const from = Math.max(start, start + point - recordBytes);
      const range = { start: from, end: Math.min(end, from + 4 * recordBytes) };
      await takeByIndex(source.records(piece, { range }), [0], take, from === start);
    }
    return true;
  }
  if (reach === 1 || count === counts.read || canJump) {
    await takeByIndex(source.records(piece), spread(count, counts.read), take);
    return true;
  }
  if (source.isParquet(piece)) {
    const entries = Math.min(count, PARQUET_ENTRIES);
    const each = Math.ceil(count / entries);
    const rows = Math.max(each, Math.floor((counts.read * reach) / entries));
    for (const stretch of spread(entries, Math.ceil(counts.read / rows)))
      await takeByIndex(source.recordsFromRow(piece, stretch * rows), spread(each, rows), take);
    return true;
  }
  await takeByIndex(
    source.records(piece),
    spread(count, Math.max(count, Math.floor(counts.read * reach))),
    take,
  );
  return false;
}
