import type { Cursor, Mapping } from '#contracts';
import { CsvColumns, typedColumns } from './csv-columns.js';
import { findLayout, HEAD_BYTES } from './csv-layout.js';
import { CsvScanner, isBlank } from './csv-scanner.js';
import { BATCH_LENGTH, type Row, type TextSource } from '../tabular/row.js';

interface CsvOptions {
  /** The file's name. */
  name: string;
  from?: Cursor;
  /** The columns that the import needs. They help to find the header, and give its names their letter case. */
  wanted: string[];
}

/** The rows of a CSV or TSV file, by the rules in docs/tables.md. */
export async function* readCsv(
  text: TextSource,
  mapping: Mapping,
  options: CsvOptions,
): AsyncIterable<Row[]> {
  const wanted = [...options.wanted, ...typedColumns(mapping).keys()];
  let stream = text(0)[Symbol.asyncIterator]();
  try {
    const head = await pull(stream, HEAD_BYTES + 1);
    const start = Buffer.concat(head.chunks);
    const layout = findLayout(start, mapping, options.name, wanted);
    if (!layout) return;
    const columns = new CsvColumns(layout, mapping, wanted);

    const { header } = layout;
    const { offset, line } = options.from?.offset
      ? options.from
      : { offset: header.offset, line: header.line - 1 };
    const scanner = new CsvScanner(layout, offset, line, columns.widths);
    let { ended } = head;
    if (ended || offset <= start.length) {
      scanner.push([start.subarray(offset)], ended);
    } else {
      await stream.return?.();
      stream = text(offset)[Symbol.asyncIterator]();
    }

    for (;;) {
      for (let rows; (rows = nextRows(scanner, columns, header.offset)).length > 0;) yield rows;
      if (ended) return;
      // An unfinished record is scanned again, so its bytes must double for the time to stay linear.
      const more = await pull(stream, Math.max(1, scanner.pending));
      ended = more.ended;
      scanner.push(more.chunks, ended);
    }
  } finally {
    await stream.return?.();
  }
}

function nextRows(scanner: CsvScanner, columns: CsvColumns, headerOffset: number): Row[] {
  const rows: Row[] = [];
  for (let length = 0, record; length < BATCH_LENGTH && (record = scanner.next());) {
    if (record.offset <= headerOffset || isBlank(record)) continue;
    const { json, problem } = columns.render(record);
    const after = { offset: scanner.offset, line: scanner.line, bytes: 0 };
    rows.push({ json, problem, offset: record.offset, line: record.line, after });
    length += json.length;
  }
  return rows;
}

async function pull(
  stream: AsyncIterator<Buffer>,
  atLeast: number,
): Promise<{ chunks: Buffer[]; ended: boolean }> {
  const chunks: Buffer[] = [];
  for (let bytes = 0; bytes < atLeast;) {
    const next = await stream.next();
    if (next.done) return { chunks, ended: true };
    chunks.push(next.value);
    bytes += next.value.length;
  }
  return { chunks, ended: false };
}
