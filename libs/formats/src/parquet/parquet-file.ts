import {
  type CompressionCodec,
  parquetMetadata,
  parquetSchema,
  type RowGroup,
  type SchemaTree,
} from 'hyparquet';
import type { ByteSource } from '#contracts';
import { FileError, formatBytes } from '#runtime';
import { AmbiguousFileError } from '../ambiguous-file-error.js';
import { MAGIC_BYTES, refuseOtherFormat } from '../text/unsupported.js';

const MAX_ROW_GROUP_BYTES = 2_000_000_000;
/** The most that one page and the dictionary of each column may take together. */
export const MAX_PAGES_BYTES = 256_000_000;
const MAX_FOOTER_BYTES = 16_000_000;
const TAIL_BYTES = 256_000;

/** The pages of one column in one row group. */
export interface Chunk {
  readonly start: number;
  readonly end: number;
  readonly uncompressed: number;
  readonly codec: CompressionCodec;
}

export interface Group {
  readonly rows: number;
  readonly chunks: readonly Chunk[];
}

export interface Footer {
  readonly schema: SchemaTree;
  readonly groups: readonly Group[];
  readonly writer: string;
  /** The writer's key-value metadata. */
  readonly notes: ReadonlyMap<string, string>;
}

/** Carries an error of the source past the handler that blames the file for all others. */
export class SourceFailure extends Error {}

/** Ranged reads, served from one kept block where it has the bytes. */
export class ParquetFile {
  readonly size: number;
  private block: Buffer = Buffer.alloc(0);
  private blockStart = 0;

  constructor(private readonly source: ByteSource) {
    this.size = source.file.size;
  }

  has(start: number, end: number): boolean {
    return start >= this.blockStart && end <= this.blockStart + this.block.length;
  }

  async keep(start: number, end: number): Promise<void> {
    this.block = await this.read(start, Math.min(end, this.size));
    this.blockStart = start;
  }

  /**
   * @param known Bytes from `start` on that the caller has already.
   * @param into Memory to read into, with room enough.
   */
  async read(start: number, end: number, known?: Buffer, into?: Buffer): Promise<Buffer> {
    if (this.has(start, end)) return this.block.subarray(start - this.blockStart, end - this.blockStart);
    const bytes = into?.subarray(0, end - start) ?? Buffer.allocUnsafeSlow(end - start);
    let filled = known?.copy(bytes) ?? 0;
    try {
      for await (const chunk of this.source.read(start + filled, end)) filled += chunk.copy(bytes, filled);
    } catch (cause) {
      throw new SourceFailure('', { cause });
    }
    if (filled < bytes.length) throw new Error(`it ends at byte ${start + filled}`);
    return bytes;
  }

  async footer(): Promise<Footer> {
    await this.keep(Math.max(0, this.size - TAIL_BYTES), this.size);
    const magic = this.block.subarray(-4).toString('latin1');
    if (magic === 'PARE') throw encrypted();
    if (magic !== 'PAR1' || this.size < 12) {
      const head = await this.read(0, Math.min(this.size, MAGIC_BYTES));
      refuseOtherFormat(head);
      if (!'PAR1'.startsWith(head.toString('latin1', 0, 4))) {
        const message =
          'The file is declared as Parquet, but neither starts nor ends as Parquet does. Name its format with --format.';
        throw new AmbiguousFileError('WrongFormat', message);
      }
      throw new FileError(
        'CorruptParquet',
        'The file does not end as Parquet does: it is truncated, or still being written.',
      );
    }
    const length = this.block.readUInt32LE(this.block.length - 8) + 8;
    if (length > this.size) throw new Error('its footer is longer than the file');
    if (length > MAX_FOOTER_BYTES) throw tooLarge('The footer', length, MAX_FOOTER_BYTES, 'Split the file.');
    const metadata = parquetMetadata(await this.read(this.size - length, this.size), { geoparquet: false });
    if (metadata.schema.slice(1).some(({ name }) => typeof name !== 'string'))
      throw new Error('a column has no name');
    const groups = metadata.row_groups.map((group, index) => this.describe(group, index));
    const notes = new Map(metadata.key_value_metadata?.map(({ key, value }) => [key, value ?? '']));
    return { schema: parquetSchema(metadata), groups, writer: metadata.created_by ?? '', notes };
  }

  private describe(group: RowGroup, index: number): Group {
    const rows = Number(group.num_rows);
    const chunks = group.columns.map(
      ({ meta_data: meta, crypto_metadata: crypto, file_path: path }): Chunk => {
        if (crypto) throw encrypted();
        if (path)
          throw new FileError(
            'UnsupportedParquet',
            'This is a summary of other Parquet files. Import those.',
          );
        if (!meta) throw new Error('a column is not described');
        const offsets = [meta.dictionary_page_offset, meta.data_page_offset]
          .map(Number)
          .filter((offset) => offset > 0);
        const start = Math.min(...offsets);
        const end = start + Number(meta.total_compressed_size);
        return { start, end, uncompressed: Number(meta.total_uncompressed_size), codec: meta.codec };
      },
    );
    const bytes = chunks.reduce((sum, chunk) => sum + chunk.uncompressed, 0);
    if (bytes > MAX_ROW_GROUP_BYTES) throw tooLarge(`Row group ${index + 1}`, bytes, MAX_ROW_GROUP_BYTES);
    const inside = chunks.every(
      ({ start, end, uncompressed }) => start < end && end <= this.size && uncompressed >= 0,
    );
    if (rows !== 0 && !(rows > 0 && inside)) throw new Error(`row group ${index + 1} lies outside the file`);
    return { rows, chunks };
  }
}

export function tooLarge(
  what: string,
  bytes: number,
  limit: number,
  advice = 'Write the file with smaller row groups.',
): FileError {
  const message = `${what} takes ${formatBytes(bytes)}, past the limit of ${formatBytes(limit)}. ${advice}`;
  return new FileError('ParquetTooLarge', message);
}

function encrypted(): FileError {
  return new AmbiguousFileError(
    'EncryptedParquet',
    'The file is an encrypted Parquet file. Import a decrypted copy.',
  );
}
