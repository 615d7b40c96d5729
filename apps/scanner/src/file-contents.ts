import { createHash } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import type { SourceFile } from '#contracts';
import { readRecords } from '#formats';
import type { Parsed, ReadOptions } from '#mapping';
import { FileError, Limiter } from '#runtime';
import type { Sources } from '#sources';

const COMPRESSED = /\.(gz|gzip|zst|zstd|br)$/i;
const GZIP = /\.(gz|gzip)$/i;
/** The last field of a gzip file is the size of its content, modulo this. */
const GZIP_SIZES = 2 ** 32;
const SIZES_READ = 1000;
const END_BYTES = 4096;
const READS_AT_ONCE = 16;

export function isCompressed({ name }: SourceFile): boolean {
  return COMPRESSED.test(name);
}

export function withoutCompression(name: string): string {
  return name.replace(COMPRESSED, '');
}

/** A damaged file fails when it is loaded, and need not hold up the others. */
function passFileError(error: unknown): undefined {
  if (!(error instanceof FileError)) throw error;
}

/** Bounded looks into a source's files, within one scan. */
export class FileContents {
  private readonly limiter = new Limiter(READS_AT_ONCE);
  private readonly gzipSizes = new Map<SourceFile, number | undefined>();

  constructor(
    private readonly sources: Pick<Sources, 'open'>,
    private readonly options: ReadOptions,
  ) {}

  /** Lets `contentSize` answer for the gzip files among these, up to a limit for the scan. */
  async readSizes(files: readonly SourceFile[]): Promise<void> {
    const unread = files.filter((file) => GZIP.test(file.name) && file.size > 4 && !this.gzipSizes.has(file));
    await Promise.all(
      unread.slice(0, SIZES_READ - this.gzipSizes.size).map(async (file) => {
        const field = await this.bytes(file, file.size - 4, file.size);
        this.gzipSizes.set(file, field?.length === 4 ? field.readUInt32LE() : undefined);
      }),
    );
  }

  /** The size without compression, as gzip would state it, where that is known. */
  contentSize(file: SourceFile): number | undefined {
    return isCompressed(file) ? this.gzipSizes.get(file) : file.size % GZIP_SIZES;
  }

  /** A digest of the last stored bytes. */
  async digestOfEnd(file: SourceFile): Promise<string | undefined> {
    const end = await this.bytes(file, Math.max(0, file.size - END_BYTES), file.size);
    return end && createHash('sha256').update(end).digest('base64');
  }

  /** A digest of about this many bytes of the first records. A file without records has none. */
  digestOfRecords(file: SourceFile, mostBytes: number): Promise<string | undefined> {
    return this.limiter.run(async () => {
      const hash = createHash('sha256');
      let bytes = 0;
      await this.readWhile(file, ({ raw }) => {
        hash.update(raw);
        return (bytes += raw.length + 1) < mostBytes;
      });
      return bytes > 0 ? hash.digest('base64') : undefined;
    });
  }

  /** Gives the file's records to `take`, for as long as that returns true. */
  async readWhile(file: SourceFile, take: (record: Parsed) => boolean): Promise<void> {
    try {
      for await (const batch of readRecords(this.sources.open(file), this.options))
        if (!batch.every(take)) return;
    } catch (error) {
      passFileError(error);
    }
  }

  private bytes(file: SourceFile, start: number, end: number): Promise<Buffer | undefined> {
    return this.limiter
      .run(async () => buffer(this.sources.open(file).read(start, end)))
      .catch(passFileError);
  }
}
