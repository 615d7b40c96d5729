import { isUtf8 } from 'node:buffer';
import type { SchemaElement } from 'hyparquet';
import { parseFloat16 } from 'hyparquet/src/convert.js';
import { jsonText } from '../tabular/json-text.js';
import { MAX_ROW_BYTES } from '../tabular/row.js';
import { isoDate, isoTime, isoTimestamp, sparkTimestamp } from './parquet-times.js';

/**
 * A stored value as JSON, or undefined when it is invalid or too long. It takes what the column's
 * physical type decodes to: a boolean, a number, a bigint, or bytes as a Latin-1 string.
 */
export type Render = (value: never) => string | undefined;

const FRACTION_DIGITS = { MILLIS: 3, MICROS: 6, NANOS: 9 };
const NOT_PLAIN_ASCII = /[^ !#-[\]-~]/;

/** @param tooLong Is told the length of a value that no row could hold. */
export function rendererFor(
  element: SchemaElement,
  bytesAreText: boolean,
  tooLong: (length: number) => undefined,
): Render {
  const bounded = (render: (bytes: string) => string | undefined) => (bytes: string) =>
    bytes.length > MAX_ROW_BYTES ? tooLong(bytes.length) : render(bytes);
  const escaped = bounded(escapedString);
  const string = (bytes: string): string | undefined =>
    NOT_PLAIN_ASCII.test(bytes) ? escaped(bytes) : `"${bytes}"`;
  const { type, logical_type: logical, converted_type: converted } = element;
  const kind = logical?.type ?? converted;
  if (logical?.type === 'TIMESTAMP' || logical?.type === 'TIME') {
    const render = logical.type === 'TIME' ? isoTime : isoTimestamp;
    return render(FRACTION_DIGITS[logical.unit], logical.isAdjustedToUTC ? 'Z' : '');
  }
  switch (kind) {
    case 'TIMESTAMP_MILLIS':
    case 'TIMESTAMP_MICROS':
      return isoTimestamp(kind === 'TIMESTAMP_MILLIS' ? 3 : 6, 'Z');
    case 'TIME_MILLIS':
    case 'TIME_MICROS':
      return isoTime(kind === 'TIME_MILLIS' ? 3 : 6, 'Z');
    case 'DATE':
      return (days: number) => `"${isoDate(days)}"`;
    case 'DECIMAL':
      return decimal((logical?.type === 'DECIMAL' ? logical.scale : element.scale) ?? 0);
    case 'STRING':
    case 'UTF8':
    case 'ENUM':
      return string;
    case 'JSON':
      return bounded((bytes) => jsonText(utf8(bytes) ?? ''));
    case 'UUID':
      return (bytes: string) => `"${hex(bytes).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')}"`;
    case 'FLOAT16':
      return (bytes: string) => float(parseFloat16(toBuffer(bytes)) ?? NaN);
    case 'INTERVAL':
      return interval;
  }
  const unsigned = logical?.type === 'INTEGER' ? !logical.isSigned : converted?.startsWith('UINT_');
  switch (type) {
    case 'BOOLEAN':
      return (value: boolean) => (value ? 'true' : 'false');
    case 'INT32':
      return (value: number) => `${unsigned ? value >>> 0 : value}`;
    case 'INT64':
      return (value: bigint) => (unsigned ? BigInt.asUintN(64, value) : value).toString();
    case 'INT96':
      return (bytes: string) => sparkTimestamp(toBuffer(bytes));
    case 'FLOAT':
      return float;
    case 'DOUBLE':
      return double;
    default:
      return bytesAreText && type === 'BYTE_ARRAY' && !kind ? string : bounded(base64);
  }
}

function toBuffer(bytes: string): Buffer {
  return Buffer.from(bytes, 'latin1');
}

function hex(bytes: string): string {
  return toBuffer(bytes).toString('hex');
}

function base64(bytes: string): string {
  return `"${toBuffer(bytes).toString('base64')}"`;
}

function utf8(bytes: string): string | undefined {
  const buffer = toBuffer(bytes);
  return isUtf8(buffer) ? buffer.toString() : undefined;
}

function escapedString(bytes: string): string | undefined {
  const text = utf8(bytes);
  return text && JSON.stringify(text);
}

/** JSON has no NaN or infinity, so they become text, as in Spark's own JSON. */
function double(value: number): string {
  if (!Number.isFinite(value)) return `"${value}"`;
  return Object.is(value, -0) ? '-0.0' : `${value}`;
}

/** The fewest digits that give the same 32-bit number: 1.1 rather than 1.100000023841858. */
function float(value: number): string {
  const size = Math.abs(value);
  if (size === 0 || !Number.isFinite(size)) return double(value);
  // Arithmetic is several times quicker than `toPrecision`, and exact in this range.
  for (let scale = 1; size < 1e7 && scale <= 1e15; scale *= 10) {
    const rounded = Math.round(value * scale) / scale;
    if (Math.fround(rounded) === value) return `${rounded}`;
  }
  for (let digits = 1; ; digits++) {
    const rounded = Number(value.toPrecision(digits));
    if (Math.fround(rounded) === value) return `${rounded}`;
  }
}

function decimal(scale: number): Render {
  return (value: number | bigint | string) => {
    const units = (typeof value === 'string' ? signed(value) : value).toString();
    if (scale <= 0) return scale === 0 ? units : `${units}e${-scale}`;
    const sign = units.startsWith('-') ? '-' : '';
    const digits = units.slice(sign.length).padStart(scale + 1, '0');
    return `${sign}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  };
}

/** Big-endian two's complement. Most values fit a number, which is far quicker than a bigint. */
function signed(bytes: string): number | bigint {
  let value = bytes.charCodeAt(0) > 127 ? -1 : 0;
  for (let index = 0; index < bytes.length; index++) {
    if (Math.abs(value) >= 2 ** 44) return BigInt.asIntN(bytes.length * 8, BigInt(`0x${hex(bytes)}`));
    value = value * 256 + bytes.charCodeAt(index);
  }
  return value;
}

function interval(bytes: string): string {
  const [months, days, milliseconds] = [0, 4, 8].map((at) => toBuffer(bytes).readUInt32LE(at));
  return `"P${months}M${days}DT${milliseconds / 1000}S"`;
}
