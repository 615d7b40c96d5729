import type { ByteSource, Cursor, Mapping } from '#contracts';
import { type Parsed, type ReadOptions } from '#mapping';
import { inspectFiles, readRecords } from './index.js';

export interface Reading extends Partial<Omit<ReadOptions, 'partitionKey'>> {
  name?: string;
  keys?: string[];
  version?: 1 | 2;
  /** Chunk sizes, used in turn. */
  cuts?: number[];
}

export function sourceOf(content: string | Buffer, name = 'data.json', cuts = [65_536]) {
  const bytes = Buffer.from(content);
  const source = {
    file: { path: `/data/${name}`, url: `file:///data/${name}`, name, size: bytes.length, version: '1' },
    reads: [] as number[][],
    open: 0,
    async *read(start: number, end = bytes.length) {
      source.reads.push([start, end]);
      source.open++;
      try {
        for (let turn = 0; start < end; turn++) {
          const next = Math.min(end, start + cuts[turn % cuts.length]);
          yield bytes.subarray(start, next);
          start = next;
        }
      } finally {
        source.open--;
      }
    },
  };
  return source;
}

export function optionsOf({ mapping = {}, keys = ['/pk'], version = 2, from, range }: Reading): ReadOptions {
  return {
    mapping,
    partitionKey: { paths: keys, kind: keys.length > 1 ? 'MultiHash' : 'Hash', version },
    from,
    range,
  };
}

export async function read(content: string | Buffer | ByteSource, reading: Reading = {}) {
  const source =
    typeof content === 'string' || Buffer.isBuffer(content)
      ? sourceOf(content, reading.name, reading.cuts)
      : content;
  const batches = readRecords(source, optionsOf(reading));
  let records: Parsed[] = [];
  let end: Cursor | undefined;
  let error;
  try {
    for (let next; !end;) {
      next = await batches.next();
      if (next.done) end = next.value;
      else records = records.concat(next.value);
    }
  } catch (thrown) {
    error = thrown;
  }
  /** Each document's text, and `!LINE` for each rejected record. */
  const outline = records.map((record) =>
    record.problem === undefined ? record.body.toString() : `!${record.line}`,
  );
  return { records, outline, end, error };
}

/** The check before a load, over these sources. */
export function inspect(sources: ByteSource[], reading: Reading = {}, rest = {}) {
  const byFile = new Map(sources.map((source) => [source.file, source]));
  return inspectFiles({
    ...optionsOf(reading),
    files: [...byFile.keys()],
    open: (file) => byFile.get(file)!,
    ...rest,
  });
}

/** The document that one record becomes, or why it is rejected. */
export async function mapOne(record: string, mapping: Mapping = {}, reading: Reading = {}) {
  const { records, error } = await read(record, { ...reading, mapping: { format: 'jsonl', ...mapping } });
  if (error) throw error;
  return records[0].problem ?? records[0].body.toString();
}

/** Everything about a record that must not depend on how the file is read. */
export function essence(record: Parsed) {
  const { offset, line, raw, nextOffset, nextLine } = record;
  return JSON.stringify([
    offset,
    line,
    raw.toString(),
    nextOffset,
    nextLine,
    record.problem ?? record.body.toString(),
  ]);
}
