import { Readable, pipeline } from 'node:stream';
import { createGzip } from 'node:zlib';
import type { DocumentFeed } from '#cosmos';
import { abortable, type Lifetime } from '#runtime';

/** However slowly a file fills, a kill loses no more of its reading than this. */
const LONGEST_PART_MS = 5 * 60_000;
const GZIP_CHUNK_BYTES = 256 * 1024;

export function compressed(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncIterable<Buffer> {
  // A fault destroys the last stream, and so reaches whoever reads that.
  const source = Readable.from(chunks, { highWaterMark: 1 });
  return pipeline(source, createGzip({ chunkSize: GZIP_CHUNK_BYTES }), () => undefined);
}

/** Reads one file's worth of a feed. It ends early, and in good order, at a split, a fault or a request to stop. */
export class Part {
  documents = 0;
  /** Where reading goes on after the pages that were taken. */
  next: DocumentFeed[];
  private bytes = 0;
  private readonly endsAt = performance.now() + LONGEST_PART_MS;

  constructor(
    feed: DocumentFeed,
    private readonly mostBytes: number,
    private readonly lifetime: Lifetime,
  ) {
    this.next = [feed];
  }

  /** The file's bytes; undefined if it would have none. */
  async open(): Promise<AsyncIterable<Buffer> | undefined> {
    const first = await this.read();
    return first && this.from(first);
  }

  private async *from(lines: Buffer | undefined): AsyncGenerator<Buffer> {
    for (; lines; lines = await this.read()) yield lines;
  }

  /** The next page that holds documents. */
  private async read(): Promise<Buffer | undefined> {
    const { signal, fail } = this.lifetime;
    while (this.next.length === 1 && this.bytes < this.mostBytes && performance.now() < this.endsAt) {
      if (signal.aborted) break;
      const step = await abortable(this.next[0].read(), signal).catch((error: Error) => {
        if (!signal.aborted) fail(error);
      });
      if (!step) break;
      const { bytes, documents } = step.rows;
      this.next = step.next;
      this.documents += documents;
      this.bytes += bytes.length;
      if (documents > 0) return bytes;
    }
    return undefined;
  }
}
