import { BATCH_BYTES } from '#mapping';

/** A stream of bytes whose start can be looked at before it is read. */
export class Peekable {
  private readonly iterator: AsyncIterator<Buffer>;
  private head: Buffer = Buffer.alloc(0);
  private ended = false;
  /** A failure met while looking ahead. It is thrown when reading gets there. */
  failure: { error: unknown } | undefined;

  constructor(chunks: AsyncIterable<Buffer>) {
    this.iterator = chunks[Symbol.asyncIterator]();
  }

  /** The first `length` bytes, or all that there are. */
  async peek(length: number): Promise<Buffer> {
    const parts = this.head.length > 0 ? [this.head] : [];
    try {
      for (let held = this.head.length; held < length && !this.ended;) {
        const next = await this.iterator.next();
        if (next.done) this.ended = true;
        else held += parts[parts.push(next.value) - 1].length;
      }
    } catch (error) {
      this.ended = true;
      this.failure = { error };
    }
    this.head = parts.length === 1 ? parts[0] : Buffer.concat(parts);
    return this.head.subarray(0, length);
  }

  /** The bytes from `start` on, in chunks of at most `BATCH_BYTES`. Call it once. */
  async *read(start = 0): AsyncGenerator<Buffer, void> {
    let chunk = this.head;
    this.head = Buffer.alloc(0);
    try {
      for (;;) {
        for (let at = start; at < chunk.length; at += BATCH_BYTES) yield chunk.subarray(at, at + BATCH_BYTES);
        start = Math.max(0, start - chunk.length);
        const next = this.ended ? undefined : await this.iterator.next();
        if (!next || next.done) break;
        chunk = next.value;
      }
      if (this.failure) throw this.failure.error;
    } finally {
      await this.close();
    }
  }

  async close(): Promise<void> {
    await this.iterator.return?.();
  }
}
