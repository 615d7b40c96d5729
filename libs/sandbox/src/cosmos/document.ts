import { parseObject, CosmosError } from './exchange.js';
import { children, memberName, type Span, wholeObject } from './json-spans.js';

/** The limit of a request, and so of an item. */
export const MAX_REQUEST_BYTES = 2 * 1024 * 1024;
export const MAX_RESPONSE_BYTES = 4 * 1024 * 1024;
const MAX_DEPTH = 128;
const SYSTEM_PROPERTIES = ['_rid', '_self', '_etag', '_attachments', '_ts'];

/** A document as it arrived. */
export interface Incoming extends Span {
  value: Record<string, unknown>;
}

export function incoming(body: Buffer): Incoming {
  return { value: parseObject(body), ...wholeObject(body) };
}

export function isTtl(value: unknown): boolean {
  return value === -1 || (Number.isInteger(value) && (value as number) >= 1 && (value as number) < 2 ** 31);
}

/** Throws if the service would not store the document. Returns its id. */
export function checkDocument({ value: { id, ttl }, depth }: Incoming): string {
  if (depth > MAX_DEPTH) throw new CosmosError(400, `The document nests deeper than ${MAX_DEPTH} levels.`);
  if (typeof id !== 'string' || id === '')
    throw new CosmosError(400, 'The document needs an id that is a non-empty string.');
  if (Buffer.byteLength(id) > 1023) throw new CosmosError(400, 'The id is longer than 1023 bytes.');
  if (/[/\\]/.test(id)) throw new CosmosError(400, 'The id holds a slash or a backslash.');
  if (ttl !== undefined && !isTtl(ttl))
    throw new CosmosError(400, 'The ttl must be -1 or an integer from 1 to 2147483647.');
  return id;
}

/** The document's own text, less the properties that the service sets. */
export function storedText({ value, bytes }: Incoming): string {
  if (!SYSTEM_PROPERTIES.some((name) => name in value)) return bytes.toString();
  const kept = children(bytes).filter((member) => !SYSTEM_PROPERTIES.includes(memberName(member)));
  return `{${kept.map((member) => member.bytes.toString()).join(',')}}`;
}
