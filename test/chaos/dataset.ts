import { isDeepStrictEqual } from 'node:util';
import { gzipSync } from 'node:zlib';

/** One record in this many is followed by one that cannot be stored. */
const BAD_EVERY = 4999;
const CUSTOMERS = 5003;
/** With ids of their own, one record in this many has a second version in another file. */
const REPEAT_EVERY = 41;

export interface Shape {
  documents: number;
  files: number;
  /** `generated`: the records have no ids. Otherwise some ids repeat, and this says which version must win. */
  ids: 'generated' | 'first-wins' | 'last-wins';
}

export interface Dataset {
  files: Map<string, Buffer>;
  /** The good ones, repeats included. */
  records: number;
  /** `file:line` of each record that must be rejected. */
  bad: string[];
}

export interface Audit {
  lost: number;
  doubled: number;
  altered: number;
  /** Documents that hold the version that should have lost. */
  stale: number;
}

/** All values are text, so that CSV holds the same documents as JSON. */
function recordOf(n: number, { ids }: Shape, version = 'own'): Record<string, string> {
  const record = {
    n: String(n),
    pk: `customer-${n % CUSTOMERS}`,
    note: `Zürich "${(n * 7919) % 100_003}", 大阪`,
  };
  return ids === 'generated' ? record : { id: `d${n}`, version, ...record };
}

/** The record, half the dataset away, beside which `n` has its second version; and the other way round. */
function opposite(n: number, { documents }: Shape): number {
  return (n + documents / 2) % documents;
}

function repeats(n: number, { ids }: Shape): boolean {
  return ids !== 'generated' && n % REPEAT_EVERY === 3;
}

function winnerOf(n: number, shape: Shape): string {
  const secondIsLater = opposite(n, shape) > n;
  return repeats(n, shape) && secondIsLater === (shape.ids === 'last-wins') ? 'second' : 'own';
}

function csvRow(record: Record<string, string>): string {
  return Object.values(record)
    .map((cell) => `"${cell.replaceAll('"', '""')}"`)
    .join(',');
}

/** Records numbered from 0, in files that resume in each of the ways there are. */
export function makeDataset(shape: Shape): Dataset {
  const { documents, files } = shape;
  const dataset: Dataset = { files: new Map(), records: 0, bad: [] };
  for (let index = 0; index < files; index++) {
    const kind = ['jsonl', 'jsonl.gz', 'json', 'csv', 'ndjson'][index % 5];
    const name = `part-${index}.${kind}`;
    const lines = kind === 'csv' ? [Object.keys(recordOf(0, shape)).join()] : kind === 'json' ? ['['] : [];
    const end = Math.floor((documents * (index + 1)) / files);
    const comma = kind === 'json' ? ',' : '';
    const add = (record: Record<string, string>, isLast = false): void => {
      dataset.records++;
      lines.push(kind === 'csv' ? csvRow(record) : JSON.stringify(record) + (isLast ? '' : comma));
    };
    for (let n = Math.floor((documents * index) / files); n < end; n++) {
      if (n % BAD_EVERY === 7) {
        // The reader refuses the first two kinds, and the service the third.
        const bad =
          kind === 'csv' ? 'a,b,c,d,e,f,g' : n % 2 ? '"no object"' : `{"id":"bad${n}","pk":"x","ttl":0}`;
        dataset.bad.push(`${name}:${lines.push(bad + comma)}`);
      }
      if (repeats(opposite(n, shape), shape)) add(recordOf(opposite(n, shape), shape, 'second'));
      add(recordOf(n, shape), n === end - 1);
    }
    const text = Buffer.from(`${lines.join('\n')}\n${kind === 'json' ? ']' : ''}`);
    dataset.files.set(name, kind.endsWith('.gz') ? gzipSync(text) : text);
  }
  return dataset;
}

/** Compares a container with the records, by their own numbers, as the ids may be generated. */
export function audit(shape: Shape, stored: Iterable<string>): Audit {
  const copies = new Uint8Array(shape.documents);
  const found: Audit = { lost: 0, doubled: 0, altered: 0, stale: 0 };
  for (const text of stored) {
    const document = JSON.parse(text) as Record<string, string>;
    const { id, version } = document;
    const n = Number(document.n);
    if (!id || !(n < shape.documents) || !isDeepStrictEqual(document, { id, ...recordOf(n, shape, version) }))
      found.altered++;
    else if (copies[n]++ > 0) found.doubled++;
    else if (version !== undefined && version !== winnerOf(n, shape)) found.stale++;
  }
  found.lost = copies.reduce((missing, count) => missing + (count === 0 ? 1 : 0), 0);
  return found;
}
