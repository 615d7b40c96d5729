import { BATCH_LENGTH, type TextSource } from '../tabular/row.js';
import { HEAD_BYTES } from './csv-layout.js';
import type { CsvRecord } from './csv-record.js';
import type { CsvScanner } from './csv-scanner.js';

/** A file's text, whose start is read first and is not fetched twice. Close it when done. */
export class CsvText {
  /** The whole text, or more than `HEAD_BYTES` of it. */
  head: Buffer = Buffer.alloc(0);
  private ended = false;
  private stream: AsyncIterator<Buffer>;
  /** Whether the stream is still where the head ends. */
  private isAtHead = true;

  constructor(private readonly text: TextSource) {
    this.stream = text(0)[Symbol.asyncIterator]();
  }

  async readHead(): Promise<void> {
    const { chunks, ended } = await this.pull(HEAD_BYTES + 1);
    this.head = Buffer.concat(chunks);
    this.ended = ended;
  }

  /**
   * The records from the scanner's place to the end of the text, in batches.
   * @param overhead What a record's JSON adds to its text, so that a batch is bounded as JSON.
   */
  async *records(scanner: CsvScanner, overhead = 1): AsyncGenerator<CsvRecord[], void> {
    let { ended } = this;
    if (ended || (this.isAtHead && scanner.offset <= this.head.length)) {
      scanner.push([this.head.subarray(scanner.offset)], ended);
    } else {
      await this.close();
      this.stream = this.text(scanner.offset)[Symbol.asyncIterator]();
    }
    this.isAtHead = false;
    for (;;) {
      for (let records; (records = nextRecords(scanner, overhead)).length > 0;) yield records;
      if (ended) return;
      // An unfinished record is scanned again, so its bytes must double for the time to stay linear.
      const more = await this.pull(Math.max(1, scanner.pending));
      ended = more.ended;
      scanner.push(more.chunks, ended);
    }
  }

  async close(): Promise<void> {
    await this.stream.return?.();
  }

  private async pull(atLeast: number): Promise<{ chunks: Buffer[]; ended: boolean }> {
    const chunks: Buffer[] = [];
    for (let bytes = 0; bytes < atLeast;) {
      const next = await this.stream.next();
      if (next.done) return { chunks, ended: true };
      chunks.push(next.value);
      bytes += next.value.length;
    }
    return { chunks, ended: false };
  }
}

function nextRecords(scanner: CsvScanner, overhead: number): CsvRecord[] {
  const records: CsvRecord[] = [];
  for (let length = 0, record; length < BATCH_LENGTH && (record = scanner.next());) {
    records.push(record);
    length += record.text.length + overhead;
  }
  return records;
}
