import type { ByteSource, Cursor, Mapping, SourceFile } from '#contracts';
import { badRecord, Mapper, type Parsed, type ReadOptions } from '#mapping';
import type { Row } from './tabular/row.js';
import type { TextFile } from './text/text-file.js';
import { checkUtf8 } from './text/utf8.js';

async function* mapRows(
  batches: AsyncIterable<Row[]>,
  mapper: Mapper,
  bytesAt: (after: Cursor) => number,
  end: Cursor,
): AsyncGenerator<Parsed[], Cursor, undefined> {
  for await (const rows of batches) {
    if (rows.length === 0) continue;
    yield rows.map(({ json, problem, offset, line, after }) => {
      const place = {
        offset,
        line,
        raw: Buffer.from(json),
        nextOffset: after.offset,
        nextLine: after.line,
        nextBytes: bytesAt(after),
        nextState: after.state,
      };
      return problem === undefined ? mapper.map(place, false) : badRecord(place, problem);
    });
    end = { ...rows[rows.length - 1].after, bytes: end.bytes };
  }
  return end;
}

export async function* readCsvRecords(
  text: TextFile,
  file: SourceFile,
  options: ReadOptions,
): AsyncGenerator<Parsed[], Cursor, undefined> {
  const { readCsv } = await import('./csv/csv.js');
  const { name, size } = file;
  const { from } = options;
  const mapper = new Mapper(file, options, true);
  const { named, keys, id, types } = mapper.plan;
  const columns = types.filter(([path]) => path.length === 1);
  const mapping: Mapping = {
    ...options.mapping,
    types: columns.map(([[column], type]) => [`/${column}`, type]),
  };
  const own = [{ path: ['id'], origin: id }, ...keys].filter(({ origin }) => origin.kind === 'own');
  const wanted = [...new Set([...named, ...own].map(({ path }) => path[0]))];
  const rows = readCsv((offset) => checkUtf8(text.read(offset), offset), mapping, { name, from, wanted });
  const bytesAt = (after: Cursor): number => Math.min(size, Math.round(after.offset * text.storedPerByte));
  return yield* mapRows(rows, mapper, bytesAt, { offset: 0, line: 0, ...from, bytes: size });
}

export async function* readParquetRecords(
  source: ByteSource,
  mapper: Mapper,
  from?: Cursor,
): AsyncGenerator<Parsed[], Cursor, undefined> {
  const { readParquet } = await import('./parquet/parquet.js');
  const end = { offset: 0, line: 0, ...from, bytes: source.file.size };
  return yield* mapRows(readParquet(source, from), mapper, (after) => after.bytes, end);
}
