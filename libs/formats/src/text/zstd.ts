/**
 * Walks the frames and blocks of RFC 8878 and gives fzstd one block at a time. Left to itself, fzstd cannot pause,
 * allocates any window that a frame asks for, and ignores checksums.
 */
import { Decompress } from 'fzstd';
import { FileError } from '#runtime';
import { BATCH_BYTES, LIMITS } from '#mapping';
import { damaged, isSkippableFrame, ZSTD_MAGIC } from './compression.js';
import { Xxh64 } from './xxh64.js';

const MAX_BLOCK_BYTES = 128 * 1024;
const RUN_LENGTH_BLOCK = 1;

class Input {
  private rest: Buffer = Buffer.alloc(0);

  constructor(private readonly chunks: AsyncIterator<Buffer>) {}

  async has(length: number): Promise<boolean> {
    const parts = [this.rest];
    let held = this.rest.length;
    for (let next; held < length && !(next = await this.chunks.next()).done; held += next.value.length) {
      parts.push(next.value);
    }
    if (parts.length > 1) this.rest = Buffer.concat(parts);
    return held >= length;
  }

  async take(length: number): Promise<Buffer> {
    if (!(await this.has(length))) throw damaged('zstd', 'unexpected end of file');
    const taken = this.rest.subarray(0, length);
    this.rest = this.rest.subarray(length);
    return taken;
  }
}

/** Reads a frame's header, which `magic` began. */
async function readHeader(input: Input, magic: Buffer): Promise<{ header: Buffer; hasChecksum: boolean }> {
  const descriptor = await input.take(1);
  const [flags] = descriptor;
  const isOneSegment = (flags & 0x20) !== 0;
  const sizeBytes = [isOneSegment ? 1 : 0, 2, 4, 8][flags >> 6];
  const fields = await input.take((isOneSegment ? 0 : 1) + [0, 1, 2, 4][flags & 3] + sizeBytes);
  const window = isOneSegment
    ? fields.subarray(-sizeBytes).reduceRight((size, byte) => size * 256 + byte, 0)
    : 2 ** (7 + (fields[0] >> 3)) * (8 + (fields[0] & 7));
  if ((flags & 3) !== 0)
    throw new FileError('UnknownFormat', 'The zstd data needs a dictionary. Compress it without one.');
  if (window > LIMITS.zstdWindowBytes) {
    const limit = `${LIMITS.zstdWindowBytes / 2 ** 20} MB`;
    throw new FileError(
      'TooLarge',
      `The zstd data needs a window of over ${limit}. Compress it without --long or --ultra.`,
    );
  }
  return { header: Buffer.concat([magic, descriptor, fields]), hasChecksum: (flags & 4) !== 0 };
}

async function* readFrame(input: Input, magic: Buffer): AsyncGenerator<Buffer> {
  const { header, hasChecksum } = await readHeader(input, magic);
  const texts: Buffer[] = [];
  const decoder = new Decompress((text) => texts.push(Buffer.from(text)));
  const hash = new Xxh64();
  for (let parts = [header], isLast = false; !isLast; parts = []) {
    const blockHeader = await input.take(3);
    const bits = blockHeader.readUIntLE(0, 3);
    if (bits >> 3 > MAX_BLOCK_BYTES) throw damaged('zstd', 'a block is too large');
    isLast = (bits & 1) !== 0;
    const block = await input.take(((bits >> 1) & 3) === RUN_LENGTH_BLOCK ? 1 : bits >> 3);
    const checksum = await input.take(isLast && hasChecksum ? 4 : 0);
    try {
      decoder.push(Buffer.concat([...parts, blockHeader, block, checksum]), isLast);
    } catch (error) {
      throw damaged('zstd', error);
    }
    if (hasChecksum) for (const text of texts) hash.update(text);
    if (checksum.length > 0 && checksum.readUInt32LE() !== hash.checksum())
      throw damaged('zstd', 'wrong checksum');
    yield* texts.splice(0);
  }
}

export async function* unzstd(chunks: AsyncGenerator<Buffer>): AsyncGenerator<Buffer> {
  const input = new Input(chunks);
  try {
    while (await input.has(1)) {
      const magic = await input.take(4);
      if (magic.readUInt32LE() === ZSTD_MAGIC) {
        yield* readFrame(input, magic);
        continue;
      }
      if (!isSkippableFrame(magic.readUInt32LE())) throw damaged('zstd', 'other data follows its end');
      let left = (await input.take(4)).readUInt32LE();
      for (; left > 0; left -= BATCH_BYTES) await input.take(Math.min(left, BATCH_BYTES));
    }
  } finally {
    await chunks.return(undefined);
  }
}
