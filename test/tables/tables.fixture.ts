import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { AmbiguousFileError } from '#formats';
import { read } from '../../libs/formats/src/reading.fixture.js';

/* Files and expected values come from other programs: see make-files.py and record-format-1.mjs. */
const fixture = (name) => readFileSync(join(import.meta.dirname, name));
export const file = (name) => fixture(`files/${name}`);
export const EXPECTED = JSON.parse(fixture('expected.json').toString());
export const FORMAT_1 = JSON.parse(fixture('format-1.json').toString());
export const GENERATED = { generateId: true, generatePk: true };

/** Each row as it is read, or its line and the reason to reject it. */
export async function rows(content, mapping = {}, name = 'a.csv') {
  const { records, error } = await read(content, { name, mapping });
  if (error) throw error;
  return records.map(({ raw, line, problem }) =>
    problem ? `${line}: ${problem}` : JSON.parse(raw.toString()),
  );
}
export const cells = async (...args) =>
  (await rows(...args)).map((row) => (typeof row === 'string' ? row : Object.values(row)));

/** Why the file stops a load, which it must do before it gives any row. */
export async function stop(content, mapping = {}, name = 'a.csv') {
  const { records, error } = await read(content, { name, mapping });
  expect(error).toBeInstanceOf(AmbiguousFileError);
  expect(records).toEqual([]);
  return error.message;
}

export const split = (text, delimiter = ',') => text.split('\n').map((line) => line.split(delimiter));
