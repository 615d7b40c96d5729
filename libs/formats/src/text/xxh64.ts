const P1 = 0x9e3779b185ebca87n;
const P2 = 0xc2b2ae3d27d4eb4fn;
const P3 = 0x165667b19e3779f9n;
const P4 = 0x85ebca77c2b2ae63n;
const P5 = 0x27d4eb2f165667c5n;
const STRIPE = 32;

function wrap(value: bigint): bigint {
  return BigInt.asUintN(64, value);
}

function rotate(value: bigint, bits: bigint): bigint {
  return wrap((value << bits) | (value >> (64n - bits)));
}

/** V8 compiles this to machine words as long as each step is wrapped in place and each shift is a literal. */
function round(lane: bigint, word: bigint): bigint {
  const sum = BigInt.asUintN(64, lane + word * 0xc2b2ae3d27d4eb4fn);
  return BigInt.asUintN(64, ((sum << 31n) | (sum >> 33n)) * 0x9e3779b185ebca87n);
}

/** XXH64 with seed 0, whose low 32 bits are the checksum of a zstd frame. fzstd does not check it. */
export class Xxh64 {
  private readonly lanes = BigUint64Array.of(P1 + P2, P2, 0n, -P1);
  private rest: Buffer = Buffer.alloc(0);
  private length = 0;

  update(chunk: Buffer): void {
    const bytes = Buffer.concat([this.rest, chunk]);
    const whole = bytes.length - (bytes.length % STRIPE);
    // Node.js aligns every buffer that it allocates to 8 bytes.
    const words = new BigUint64Array(bytes.buffer, bytes.byteOffset, whole / 8);
    const { lanes } = this;
    for (let at = 0; at < words.length; at++) lanes[at & 3] = round(lanes[at & 3], words[at]);
    this.rest = bytes.subarray(whole);
    this.length += chunk.length;
  }

  checksum(): number {
    const { lanes, rest } = this;
    let sum = P5;
    if (this.length >= STRIPE) {
      sum = rotate(lanes[0], 1n) + rotate(lanes[1], 7n) + rotate(lanes[2], 12n) + rotate(lanes[3], 18n);
      for (const lane of lanes) sum = wrap((sum ^ round(0n, lane)) * P1 + P4);
    }
    sum = wrap(sum + BigInt(this.length));
    let at = 0;
    for (; at + 8 <= rest.length; at += 8)
      sum = wrap(rotate(sum ^ round(0n, rest.readBigUInt64LE(at)), 27n) * P1 + P4);
    for (; at + 4 <= rest.length; at += 4)
      sum = wrap(rotate(sum ^ wrap(BigInt(rest.readUInt32LE(at)) * P1), 23n) * P2 + P3);
    for (; at < rest.length; at++) sum = wrap(rotate(sum ^ wrap(BigInt(rest[at]) * P5), 11n) * P1);
    sum = wrap((sum ^ (sum >> 33n)) * P2);
    sum = wrap((sum ^ (sum >> 29n)) * P3);
    return Number(BigInt.asUintN(32, sum ^ (sum >> 32n)));
  }
}
