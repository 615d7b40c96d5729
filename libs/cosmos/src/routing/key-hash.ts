import type { KeyValue, PartitionKeyDefinition } from '#contracts';
import { murmur128, murmur32 } from './murmur3.js';

/**
 * Cosmos DB orders documents by the effective partition key, a hex string that starts with a hash of the key.
 * The leading 30 or 32 bits of that hash nearly always settle the partition, and cost no string.
 */
export interface KeyHash {
  effectiveKey(key: readonly KeyValue[]): string;
  lead(key: readonly KeyValue[]): number;
  /** How every effective key with this lead starts. It rises with the lead. */
  prefix(lead: number): string;
}

const TAG = { absent: 0, null: 1, false: 2, true: 3, number: 5, string: 8 };
const V1_CHARACTERS = 100;

/** Room for the longest key (2,048 bytes) several times over; the reader rejects longer ones. */
const scratch = Buffer.alloc(16384);
const view = new DataView(scratch.buffer, scratch.byteOffset, scratch.length);

function tagOf(value: Exclude<KeyValue, string | number>): number {
  if (typeof value === 'boolean') return value ? TAG.true : TAG.false;
  return value === null ? TAG.null : TAG.absent;
}

function writeText(text: string): number {
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code > 0x7f) return scratch.write(text, 1);
    scratch[index + 1] = code;
  }
  return text.length;
}

/** Puts the bytes to hash in `scratch`, with zeros after them, and returns their length. */
function hashInput(value: KeyValue, terminator: number): number {
  let length = 1;
  if (typeof value === 'string') {
    scratch[0] = TAG.string;
    length += writeText(value);
    scratch[length++] = terminator;
  } else if (typeof value === 'number') {
    scratch[0] = TAG.number;
    view.setFloat64(1, value, true);
    length += 8;
  } else {
    scratch[0] = tagOf(value);
  }
  view.setFloat64(length, 0);
  view.setFloat64(length + 8, 0);
  return length;
}

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0').toUpperCase());

function hexWord(word: number): string {
  return HEX[word >>> 24] + HEX[(word >>> 16) & 255] + HEX[(word >>> 8) & 255] + HEX[word & 255];
}

/** A double in an order-preserving form: 8 bits, then 7 a byte with a flag for "more follow". */
function encodeNumber(value: number): string {
  view.setFloat64(0, value);
  const bits = view.getBigUint64(0);
  const ordered = BigInt.asUintN(64, bits >> 63n ? -bits : bits | (1n << 63n));
  let text = HEX[TAG.number] + HEX[Number(ordered >> 56n)];
  for (let rest = BigInt.asUintN(64, ordered << 8n); rest !== 0n;) {
    const byte = Number(rest >> 56n) & 0xfe;
    rest = BigInt.asUintN(64, rest << 7n);
    text += HEX[rest === 0n ? byte : byte | 1];
  }
  return text;
}

function encodeValue(value: KeyValue): string {
  if (typeof value === 'number') return encodeNumber(value);
  if (typeof value !== 'string') return HEX[tagOf(value)];
  return HEX[TAG.string] + Array.from(Buffer.from(value), (byte) => HEX[byte + 1]).join('') + HEX[0];
}

function cut(value: KeyValue): KeyValue {
  return typeof value === 'string' && value.length > V1_CHARACTERS ? value.slice(0, V1_CHARACTERS) : value;
}

const v1: KeyHash = {
  lead: (key) => murmur32(view, hashInput(cut(key[0]), 0)),
  prefix: encodeNumber,
  effectiveKey: (key) => encodeNumber(v1.lead(key)) + encodeValue(cut(key[0])),
};

/** A hierarchical key joins one such hash for each level. */
const v2: KeyHash = {
  lead: (key) => murmur128(view, hashInput(key[0], 0xff))[0] & 0x3fffffff,
  prefix: hexWord,
  effectiveKey(key) {
    let text = '';
    for (const value of key) {
      const hash = murmur128(view, hashInput(value, 0xff));
      text += hexWord(hash[0] & 0x3fffffff) + hexWord(hash[1]) + hexWord(hash[2]) + hexWord(hash[3]);
    }
    return text;
  },
};

export function keyHashOf(definition: PartitionKeyDefinition): KeyHash {
  return definition.kind === 'Hash' && definition.version === 1 ? v1 : v2;
}
