import type { Cursor } from '#contracts';
import { badRecord, type Mapper } from '#mapping';
import type { Batches } from '../format.js';
import type { Row } from './row.js';

export async function* mapRows(
  batches: AsyncIterable<Row[]>,
  mapper: Mapper,
  bytesAt: (after: Cursor) => number,
  end: Cursor,
): Batches {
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
