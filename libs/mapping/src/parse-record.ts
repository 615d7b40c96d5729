import { Field, type Path } from './json/field.js';
import { scanned, scanRecord } from './json/scanner.js';
import { quoteSpans } from './large-numbers.js';

export type JsonObject = Record<string, unknown>;

const root = new Field();

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value of a record, or nothing if it is not valid. For looking at a few records only: long numbers are rounded. */
export function parseRecord(raw: Buffer): unknown {
  if (!scanRecord(raw, root)) return undefined;
  return JSON.parse((scanned.bareWords.length > 0 ? quoteSpans(root, scanned.bareWords) : raw).toString());
}

export function valueAt(value: unknown, [name, ...rest]: Path): unknown {
  if (name === undefined) return value;
  return isObject(value) && Object.hasOwn(value, name) ? valueAt(value[name], rest) : undefined;
}
