import { parquetHeader } from 'hyparquet/src/column.js';
import type { PageHeader } from 'hyparquet/src/types.js';
import type { Chunk, ParquetFile } from './parquet-file.js';
import { countOf, decodedBytes, decodeDictionary, decodePage, entryCount, readerOf } from './parquet-page.js';
import type { Leaf, Page, Values } from './parquet-page.js';

const HEADER_BYTES = 256;
const MAX_HEADER_BYTES = 16_000_000;
const NO_PAGE: Page = {
  count: 0,
  definitions: new Uint8Array(),
  repetitions: new Uint8Array(),
  values: () => undefined,
};

/** What the columns of one row group share. */
export interface ColumnContext {
  readonly file: ParquetFile;
  /** How many bytes a column asks for at a time. */
  readonly readAhead: number;
  /** Holds one compressed page at a time, which would otherwise lie about as garbage. */
  scratch?: Buffer;
  /** Told of memory before it is taken, and after it is given back. Throws to refuse it. */
  account(bytes: number): void;
}

/**
 * Walks through one column of a row group, holding only the pages that its next rows are in.
 * After `fill`, `rows` rows can be read without waiting.
 */
export class ColumnReader {
  private position: number;
  /** The file's bytes from `position` on. */
  private window: Buffer = Buffer.alloc(0);
  private dictionary?: Values;
  /** The current page and those after it. */
  private readonly pages: { page: Page; bytes: number }[] = [];
  private page = NO_PAGE;
  private entry = 0;
  private value = 0;
  /** How many rows start in the pages passed or loaded. */
  private started = 0;

  constructor(
    readonly leaf: Leaf,
    private readonly chunk: Chunk,
    private readonly context: ColumnContext,
  ) {
    this.position = chunk.start;
  }

  /** How many of the group's rows are passed or loaded in full. A list may go on in the next page. */
  get rows(): number {
    return this.leaf.maxRepetition > 0 && this.position < this.chunk.end ? this.started - 1 : this.started;
  }

  get definition(): number {
    return this.page.definitions[this.entry];
  }

  /** 0 where the next entry starts a row, or there is none. */
  get repetition(): number {
    return this.entry < this.page.repetitions.length ? this.page.repetitions[this.entry] : 0;
  }

  /** The next entry, which must be a value, as JSON; undefined if it is not valid for its type. */
  take(): string | undefined {
    if (!this.hasValue()) throw mismatch();
    const json = this.page.values(this.value++);
    this.advance();
    return json;
  }

  /** Passes an entry that stands for a null or an empty list. */
  skipNull(): void {
    if (this.hasValue()) throw mismatch();
    this.advance();
  }

  /** Moves from the group's start to this row. */
  async seek(row: number): Promise<void> {
    let at = 0;
    while (at < row) {
      if (this.rows <= at) {
        const passed = await this.load(this.leaf.maxRepetition > 0 ? 0 : row - at);
        at += passed;
        continue;
      }
      do {
        if (this.hasValue()) this.value++;
        this.advance();
      } while (this.repetition > 0);
      at++;
    }
  }

  /** Loads pages until this row is whole. */
  async fill(row: number): Promise<void> {
    while (this.rows <= row) await this.load(0);
  }

  private hasValue(): boolean {
    if (this.page === NO_PAGE) throw mismatch();
    return this.leaf.maxDefinition === 0 || this.definition === this.leaf.maxDefinition;
  }

  private advance(): void {
    if (++this.entry < this.page.count) return;
    this.context.account(-(this.pages.shift()?.bytes ?? 0));
    this.page = this.pages[0]?.page ?? NO_PAGE;
    this.entry = this.value = 0;
  }

  /** Loads the next page, or passes it undecoded if it has no more than `unwanted` entries and returns their count. */
  private async load(unwanted: number): Promise<number> {
    const header = await this.readHeader();
    const size = header.compressed_page_size;
    const count = entryCount(header);
    if (!(
      size >= 0 &&
      count >= 0 &&
      header.uncompressed_page_size >= 0 &&
      this.position + size <= this.chunk.end
    )) {
      throw new Error(`a page of column ${JSON.stringify(this.leaf.name)} has an impossible size`);
    }
    const isDictionary = header.type === 'DICTIONARY_PAGE';
    if (!isDictionary && count <= unwanted) {
      this.consume(size);
      this.started += count;
      return count;
    }

    const bytes = decodedBytes(header, this.leaf);
    this.context.account(bytes);
    const isCompressed =
      this.chunk.codec !== 'UNCOMPRESSED' && header.data_page_header_v2?.is_compressed !== false;
    await this.want(size, isCompressed && size >= this.context.readAhead);
    const body = this.consume(size);
    if (isDictionary) {
      this.dictionary = decodeDictionary(body, header, this.chunk.codec, this.leaf);
    } else {
      const page = decodePage(body, header, this.chunk.codec, this.leaf, this.dictionary);
      this.started += this.leaf.maxRepetition > 0 ? countOf(page.repetitions, 0) : count;
      this.pages.push({ page, bytes });
      this.page = this.pages[0].page;
    }
    return 0;
  }

  /** A header does not state its length, and statistics can make it long. */
  private async readHeader(): Promise<PageHeader> {
    if (this.position >= this.chunk.end) throw mismatch();
    for (let length = HEADER_BYTES; ; length = this.window.length * 4) {
      await this.want(length);
      try {
        const reader = readerOf(this.window);
        const header = parquetHeader(reader);
        this.consume(reader.offset);
        return header;
      } catch (error) {
        if (this.window.length >= Math.min(MAX_HEADER_BYTES, this.chunk.end - this.position)) throw error;
      }
    }
  }

  /** @param transient Whether the bytes are done with before any other column reads. */
  private async want(length: number, transient = false): Promise<void> {
    if (this.window.length >= Math.min(length, this.chunk.end - this.position)) return;
    const end = Math.min(
      this.chunk.end,
      this.position + Math.max(length + HEADER_BYTES, this.context.readAhead),
    );
    const { context } = this;
    if (transient && (context.scratch?.length ?? 0) < end - this.position) {
      context.scratch = Buffer.allocUnsafeSlow(Math.ceil((end - this.position) * 1.25));
    }
    this.window = await context.file.read(
      this.position,
      end,
      this.window,
      transient ? context.scratch : undefined,
    );
  }

  private consume(length: number): Buffer {
    const bytes = this.window.subarray(0, length);
    const rest = this.window.subarray(length);
    // A copy of a small rest lets go of the large buffer behind it, which may be the scratch.
    this.window = rest.length <= HEADER_BYTES ? Buffer.from(rest) : rest;
    this.position += length;
    return bytes;
  }
}

export function mismatch(): Error {
  return new Error('its columns do not agree on its rows');
}
