import type { Doc } from '#mapping';

export interface Ordered {
  readonly doc: Pick<Doc, 'id' | 'key'>;
  identity: number;
  /** The next write with the same identity. */
  follower: this | undefined;
  /** The next entry in the table's bucket. */
  neighbour: this | undefined;
}

function mix(hash: number, text: string): number {
  let mixed = hash;
  for (let index = 0; index < text.length; index++)
    mixed = Math.imul(mixed ^ text.charCodeAt(index), 0x01000193);
  return mixed;
}

/**
 * Keeps one write in flight for each id and key, in file order. Documents are told apart by a 30-bit hash,
 * which costs no string; two that collide merely take turns.
 *
 * The table is our own because a Map under this much churn keeps rebuilding itself, and its outgrown tables keep
 * settled documents from being collected young.
 */
export class WriteOrder<T extends Ordered> {
  /** The last write of each identity. */
  private readonly buckets: (T | undefined)[];

  /** @param expected About how many writes may be unsettled at once. */
  constructor(expected: number) {
    this.buckets = new Array<T | undefined>(2 ** Math.ceil(Math.log2(expected + 1))).fill(undefined);
  }

  /** Whether the write may go now. If not, `finish` returns it when its turn comes. */
  start(write: T): boolean {
    const { id, key } = write.doc;
    let hash = mix(0x811c9dc5 | 0, id);
    for (const value of key) hash = mix(hash, typeof value === 'string' ? value : String(value));
    write.identity = (hash ^ (hash >>> 15)) & 0x3fffffff;
    const last = this.remove(write.identity);
    if (last) last.follower = write;
    const bucket = write.identity & (this.buckets.length - 1);
    write.neighbour = this.buckets[bucket];
    this.buckets[bucket] = write;
    return last === undefined;
  }

  finish(write: T): T | undefined {
    const { follower } = write;
    if (!follower) this.remove(write.identity);
    write.follower = undefined;
    return follower;
  }

  private remove(identity: number): T | undefined {
    const bucket = identity & (this.buckets.length - 1);
    let before: T | undefined;
    for (let entry = this.buckets[bucket]; entry; before = entry, entry = entry.neighbour) {
      if (entry.identity !== identity) continue;
      if (before) before.neighbour = entry.neighbour;
      else this.buckets[bucket] = entry.neighbour;
      entry.neighbour = undefined;
      return entry;
    }
    return undefined;
  }
}
