import type { ByteSource, Cursor, Mapping } from '#contracts';
import { detectShape, isNamedParquet, probe } from './format.js';
import { ArrayFramer } from './json/array.js';
import type { Framer } from './json/framer.js';
import { LinesFramer } from './json/lines.js';
import { SequenceFramer } from './json/sequence.js';
import { Mapper, type ByteRange, type Parsed, type ReadOptions } from '#mapping';
import { readCsvRecords, readParquetRecords } from './tables.js';
import { TextFile } from './text/text-file.js';

type Batches = AsyncGenerator<Parsed[], Cursor, undefined>;

const START = { offset: 0, line: 0 };

/** The framer for a layout, or for the state in a cursor that a framer gave. */
function framerFor(mapper: Mapper, from: Omit<Cursor, 'bytes'>): Framer | undefined {
  switch (from.state) {
    case 'lines':
      return new LinesFramer(mapper, from);
    case 'array':
    case 'element':
      return new ArrayFramer(mapper, from);
    case 'pretty':
    case 'joined':
      return new SequenceFramer(mapper, from);
    default:
      return undefined;
  }
}

/** Frames one chunk after another. A fault comes after the records that precede it. */
async function* frame(file: TextFile, framer: Framer, likelyEnd?: number): AsyncGenerator<Parsed[]> {
  let isFraming = false;
  let failure: { error: unknown } | undefined;
  try {
    for await (const chunk of file.read(framer.position().offset, likelyEnd)) {
      isFraming = true;
      framer.storedPerByte = file.storedPerByte;
      framer.push(chunk);
      const records = framer.take();
      if (records.length > 0) yield records;
      if (framer.done) break;
      isFraming = false;
    }
  } catch (error) {
    failure = { error };
  }
  try {
    if (!isFraming) framer.finish(!failure);
  } catch (error) {
    failure ??= { error };
  }
  const records = framer.take();
  if (records.length > 0) yield records;
  if (failure) throw failure.error;
}

/** A line belongs to the range that holds its first byte. */
async function* readRange(file: TextFile, mapper: Mapper, range: ByteRange, from?: Cursor): Batches {
  const [start, end] = [range.start, range.end].map((byte) => Math.max(0, byte - file.markBytes));
  const inLine = start > 0 && !(from?.state === 'lines' && from.offset >= start);
  const framer = new LinesFramer(
    mapper,
    inLine ? { offset: start - 1, line: 0 } : (from ?? START),
    end,
    inLine,
  );
  yield* frame(file, framer, range.end);
  return { ...framer.position(), bytes: range.end };
}

/**
 * The file's records in order, in batches. Returns the cursor at the end of the file or range.
 * Throws a `FileError`, after the records that precede the fault, when the rest of the file cannot be read.
 */
export async function* readRecords(source: ByteSource, options: ReadOptions): Batches {
  const { mapping, from, range } = options;
  const { name, size } = source.file;
  const mapper = new Mapper(source.file, options);
  if (size === 0) return { ...START, bytes: 0 };
  if (isNamedParquet(name, mapping)) return yield* readParquetRecords(source, mapper, from);

  let framer = from && framerFor(mapper, from);
  const file = await TextFile.open(source, mapping.encoding, !framer && !range);
  try {
    if (range) return yield* readRange(file, mapper, range, from);
    if (!framer) {
      const shape = await detectShape(file, name, mapping);
      if (shape === 'csv') return yield* readCsvRecords(file, source.file, options);
      framer = framerFor(mapper, { ...(from ?? START), state: shape });
    }
    if (framer) {
      yield* frame(file, framer);
      return { ...framer.position(), bytes: size };
    }
  } finally {
    await file.close();
  }
  return yield* readParquetRecords(source, mapper, from);
}

/** Whether the file is uncompressed JSON Lines in UTF-8, which can be read in byte ranges. */
export async function isSplittable(source: ByteSource, mapping: Mapping): Promise<boolean> {
  const found = await probe(source, mapping);
  return found?.shape === 'lines' && found.isPlain;
}
