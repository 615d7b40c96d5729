// hyparquet's decoders trust the lengths in a page, and a corrupt one would block the whole process.
import { deltaBinaryUnpack } from 'hyparquet/src/delta.js';
import { readRleBitPackedHybrid } from 'hyparquet/src/encoding.js';
import { readVarInt } from 'hyparquet/src/thrift.js';
import type { DataReader, Encoding } from 'hyparquet/src/types.js';
import { MAX_PAGES_BYTES, tooLarge } from './parquet-file.js';

const MAX_RUN_PADDING = 65_536;

/** Reads run-length and bit-packed values. Without a `length`, four bytes that state it come first. */
export function readRuns(
  reader: DataReader,
  width: number,
  output: Uint8Array | Uint16Array | Uint32Array,
  length?: number,
): void {
  const probe = { view: reader.view, offset: reader.offset + (length === undefined ? 4 : 0) };
  for (let seen = 0; seen < output.length;) {
    const header = readVarInt(probe);
    const packed = (header & 1) === 1;
    seen += (header >>> 1) * (packed ? 8 : 1);
    probe.offset += packed ? (header >>> 1) * width : Math.ceil(width / 8);
    if (seen > output.length + MAX_RUN_PADDING) throw new Error('a run of values is longer than its page');
  }
  readRleBitPackedHybrid(reader, width, output as Uint32Array, length);
}

/** Throws if a delta-encoded page has blocks that never advance, or prefixes that expand past the limit. */
export function checkDeltas(reader: DataReader, encoding: Encoding, count: number): void {
  if (encoding !== 'DELTA_BYTE_ARRAY') return checkBlocks(reader);
  const sumOfLengths = (): number => {
    checkBlocks({ ...reader });
    const lengths = new Int32Array(count);
    deltaBinaryUnpack(reader, count, lengths);
    return lengths.reduce((sum, length) => sum + (length >>> 0), 0);
  };
  const [prefixes, suffixes] = [sumOfLengths(), sumOfLengths()];
  if (reader.offset + suffixes > reader.view.byteLength) throw new Error('a page has impossible lengths');
  const bytes = prefixes + suffixes;
  if (bytes > MAX_PAGES_BYTES) throw tooLarge('A decoded page', bytes, MAX_PAGES_BYTES);
}

function checkBlocks(reader: DataReader): void {
  const [size, parts] = [readVarInt(reader), readVarInt(reader)];
  if (size <= 0 || parts <= 0 || size % (parts * 8) !== 0)
    throw new Error('a page has impossible delta blocks');
}
