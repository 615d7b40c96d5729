/**
 * Compares the record reader with `JSON.parse` on random and damaged files.
 * Usage: node dist/tools/fuzz-json.js [SECONDS] [SEED]
 *
 * Run it on Node.js 20. Once the `JSON.parse` of Node.js 24.16 has seen a property named by one backslash, it reads
 * other names of one escaped character as that name, which shows here as a difference.
 */
import assert from 'node:assert/strict';
import { isUtf8 } from 'node:buffer';
import type { ByteSource, Mapping } from '#contracts';
import { readRecords } from '#formats';
import { cursorAfter, type Parsed, type ReadOptions } from '#mapping';
import { FileError } from '#runtime';

const [seconds = 10, seed = Date.now() % 2 ** 31] = process.argv.slice(2).map(Number);
let state = seed | 1;

function below(limit: number): number {
  state ^= state << 13;
  state ^= state >>> 17;
  state ^= state << 5;
  return (state >>> 0) % limit;
}

const pick = <T>(choices: readonly T[]): T => choices[below(choices.length)];
const some = <T>(most: number, make: () => T): T[] => Array.from({ length: below(most + 1) }, make);

const TEXTS =
  String.raw`a xyz lorem,ipsum é € 😀 ! # ] } [ { \" \\ \/ \b \f \n \r \t \u0041 \uD83D\ude00 \udc00`.split(
    ' ',
  );
const NAMES = String.raw`id pk \u0069d p\u006B _ts _etag a ie é \u20ac \" __proto__`.split(' ');
const SCALARS =
  'true false null 0 -0 7 -12 0.5 1e5 2E-7 1.25e+3 9007199254740993 1e999 0.0012345678901234567'.split(' ');
const SPLINTERS = [...'{}[]",:\\ \t\r\n\0\x1f\x7f-+.019eEutfn', '', '\\u', '\n{', '}{', 'é', '\u00a0'];
/** Every object is taken as it is, which is what `JSON.parse` does. */
const PLAIN: Mapping = { recordsAt: '/', largeNumbers: 'round' };
const GENERATED: Mapping = { ...PLAIN, generateId: true, generatePk: true };

function makeValue(depth: number, gaps: string[]): string {
  const kind = below(depth > 3 ? 4 : 6);
  if (kind < 2) return `"${some(below(20) === 0 ? 200 : 4, () => pick(TEXTS)).join('')}"`;
  if (kind < 4) return pick(SCALARS);
  if (kind === 4) return makeObject(depth + 1, gaps);
  return `[${some(3, () => pick(gaps) + makeValue(depth + 1, gaps)).join(',')}${pick(gaps)}]`;
}

function makeObject(depth: number, gaps: string[]): string {
  const names = some(4, () => pick(NAMES));
  const members = (depth === 0 && below(4) > 0 ? [...new Set([...names, 'id', 'pk'])] : names).map(
    (name) => `${pick(gaps)}"${name}"${pick(gaps)}:${pick(gaps)}${makeValue(depth, gaps)}${pick(gaps)}`,
  );
  return `{${members.join(',')}}`;
}

function damage(text: string): Buffer {
  let bytes = Buffer.from(text);
  for (let edits = below(3); edits > 0; edits--) {
    const at = below(bytes.length + 1);
    const splinter = below(20) === 0 ? Buffer.of(below(256)) : Buffer.from(pick(SPLINTERS));
    bytes = Buffer.concat([bytes.subarray(0, at), splinter, bytes.subarray(at + below(3))]);
  }
  return bytes;
}

function parse(bytes: Buffer): unknown {
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

async function read(bytes: Buffer, options: Omit<ReadOptions, 'partitionKey'>): Promise<[Parsed[], string?]> {
  const longest = pick([3, 50, 1000, 1e6]);
  const source: ByteSource = {
    file: {
      path: '/fuzz.json',
      url: 'file:///fuzz.json',
      name: 'fuzz.json',
      size: bytes.length,
      version: '',
    },
    async *read(start, end = bytes.length) {
      while (start < end)
        yield await Promise.resolve(
          bytes.subarray(start, (start = Math.min(end, start + 1 + below(longest)))),
        );
    },
  };
  const records: Parsed[] = [];
  try {
    const partitionKey = { paths: ['/pk'], kind: 'Hash' as const, version: 2 as const };
    for await (const batch of readRecords(source, { ...options, partitionKey })) records.push(...batch);
    return [records];
  } catch (error) {
    if (error instanceof FileError) return [records, error.message];
    throw error;
  }
}

/** A document is its record, less system properties, with the id and the key that it reports. */
function checkDocument(record: Parsed, mapping: Mapping): void {
  if (record.problem !== undefined) return;
  const source = parse(record.raw);
  assert(isObject(source) && isUtf8(record.body));
  if (!mapping.generateId) {
    assert.equal(typeof source.id === 'number' ? Number(record.id) : record.id, source.id);
    assert.deepEqual(record.key, [source.pk === 0 ? 0 : source.pk]); // The key -0 is 0.
  }
  for (const name of ['_ts', '_etag']) delete source[name];
  assert.deepEqual(parse(record.body), { ...source, id: record.id, pk: record.key[0] });
}

const isMalformed = ({ problem }: Parsed): boolean =>
  /valid JSON|JSON object|more than one|spans lines/.test(problem ?? '');

async function checkLines(bytes: Buffer): Promise<void> {
  const mapping: Mapping = { format: 'jsonl', ...pick([PLAIN, GENERATED]) };
  const [records, failure] = await read(bytes, { mapping });
  const lines = bytes
    .toString('latin1')
    .split('\n')
    .map((line) => Buffer.from(line, 'latin1'));
  // The one intended difference: an indented line that a comma or a closing bracket follows is a fragment.
  const isValue = (line: Buffer, index: number): boolean =>
    parse(line) !== undefined &&
    !(/^[ \t\r]/.test(line.toString()) && /^[ \t\r\n]*[,\]}]/.test(lines.slice(index + 1).join('\n')));
  const undecodable = lines.findIndex((line, index) => !isUtf8(line) && isValue(line, index));
  assert.equal(failure !== undefined, undecodable >= 0);
  const expected = lines
    .slice(0, undecodable < 0 ? undefined : undecodable)
    .flatMap((line, index) =>
      /^[ \t\r]*$/.test(line.toString())
        ? []
        : [[index + 1, !(isValue(line, index) && isObject(parse(line)))]],
    );
  assert.deepEqual(
    records.map((record) => [record.line, isMalformed(record)]),
    expected,
  );
  for (const record of records) checkDocument(record, mapping);
}

async function checkAnyLayout(bytes: Buffer): Promise<void> {
  const mapping = pick([PLAIN, GENERATED]);
  const [records, failure] = await read(bytes, { mapping });
  for (const record of records) checkDocument(record, mapping);
  const whole = isUtf8(bytes) ? parse(bytes) : undefined;
  if (typeof whole === 'object' && whole !== null) {
    assert.deepEqual([records.map(({ raw }) => parse(raw)), failure], [[whole].flat(), undefined]);
  }
  const done = below(records.length + 1);
  const from = done === 0 ? undefined : cursorAfter(records[done - 1]);
  assert.deepEqual(
    await read(bytes, { mapping, from }),
    failure ? [records.slice(done), failure] : [records.slice(done)],
  );
}

let files = 0;
for (const end = Date.now() + seconds * 1000; Date.now() < end; files++) {
  const isLines = files % 2 === 0;
  const gaps = pick([[''], ['', ' ', '\t', '\r'], isLines ? [''] : ['', '\n', '\n  ']]);
  const objects = some(6, () => makeObject(0, gaps));
  const text = pick([objects.join(''), objects.join('\n'), `[${objects.join(pick([',', ',\n']))}]`]);
  const bytes = isLines
    ? Buffer.concat([Buffer.from('{}'), ...objects.flatMap((object) => [Buffer.from('\n'), damage(object)])])
    : damage(text);
  try {
    await (isLines ? checkLines : checkAnyLayout)(bytes);
  } catch (error) {
    console.error(`Seed ${seed}, file ${files}, in Latin-1: ${JSON.stringify(bytes.toString('latin1'))}`);
    throw error;
  }
}
console.log(`Seed ${seed}: ${files} files, no difference.`);
