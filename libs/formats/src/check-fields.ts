import type { ByteSource } from '#contracts';
import { FileError, printable, UsageError } from '#runtime';
import { probe } from './detect.js';
import { type Path, folderFields, isWithin, showPath, planMapping, type ReadOptions } from '#mapping';
import { readRecords } from './reader.js';

const SAMPLE_RECORDS = 1000;
const SAMPLE_BYTES = 4 * 1024 * 1024;
const LISTED_FIELDS = 60;

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function has(value: unknown, [name, ...rest]: Path): boolean {
  return name === undefined || (isObject(value) && Object.hasOwn(value, name) && has(value[name], rest));
}

/** The paths in the records, the upper levels first. */
function listFields(records: unknown[]): string {
  const names = new Set<string>();
  let level = records.map((value): [Path, unknown] => [[], value]);
  while (level.length > 0 && names.size <= LISTED_FIELDS) {
    level = level.flatMap(([path, value]) =>
      Object.entries(isObject(value) ? value : {}).map(([name, child]): [Path, unknown] => [
        [...path, name],
        child,
      ]),
    );
    for (const [path] of level) names.add(showPath(path));
  }
  const listed = [...names].slice(0, LISTED_FIELDS).map((name) => printable(name.slice(0, 100)));
  return listed.join(', ') + (names.size > LISTED_FIELDS ? ', …' : '');
}

function parse(json: Buffer): unknown {
  try {
    return JSON.parse(json.toString());
  } catch {
    return undefined;
  }
}

/** The first records of the file. They are given as the file has them. */
async function sample(source: ByteSource, options: ReadOptions): Promise<object[]> {
  const folders = Object.fromEntries(folderFields(source.file.name));
  const records: object[] = [];
  let count = 0;
  let bytes = 0;
  try {
    for await (const batch of readRecords(source, options)) {
      for (const { raw } of batch) {
        const value = parse(raw);
        if (isObject(value)) records.push({ ...folders, ...value });
        bytes += raw.length;
        if (++count >= SAMPLE_RECORDS || bytes >= SAMPLE_BYTES) return records;
      }
    }
  } catch (error) {
    if (!(error instanceof FileError)) throw error;
  }
  return records;
}

/** Throws a `UsageError` if the mapping names a field that the first records of these files all lack. */
export async function checkFields(sources: ByteSource[], options: ReadOptions): Promise<void> {
  const { mapping, partitionKey } = options;
  let missing = [...planMapping(mapping, partitionKey).named.entries()];
  const records: object[] = [];
  for (const source of sources) {
    if (missing.length === 0) return;
    // Both plans name the same fields in the same order, but CSV reads a dot as part of a name.
    const { named, types } = planMapping(
      mapping,
      partitionKey,
      (await probe(source, mapping))?.format === 'csv',
    );
    const sampled = await sample(source, options);
    records.push(...sampled);
    missing = missing.filter(([index]) => {
      // What lies inside a field that --types reads as JSON does not show in the file's own record.
      const { path } = named[index];
      const [shown] = types.find(([top, type]) => type === 'json' && isWithin(path, top)) ?? [path];
      return !sampled.some((record) => has(record, shown));
    });
  }
  if (missing.length === 0 || records.length === 0) return;
  const faults = missing.map(([, { flag, path }]) => `${flag} names '${showPath(path)}'`).join(', and ');
  throw new UsageError(
    `${faults}, which none of the first ${records.length} records has. Their fields are: ${listFields(records)}.`,
  );
}
