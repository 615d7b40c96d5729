import { idHash } from '#compare';
import type { Doc } from '#mapping';

export interface Ordered {
  readonly doc: Pick<Doc, 'id' | 'key'>;
  identity: number;
  /** While it is in flight: the other unsettled writes with its id and key, in file order. */
  others: this[] | undefined;
  /** How many of those come before it. */
  earlier: number;
  /** The next entry in the table's bucket. */
  neighbour: this | undefined;
}

/** What follows from the answer to a write, for the others with its id and key. */
export interface Sequel<T> {
  /** These need no write of their own. */
  superseded: T[];
  /** This one goes next. */
  next?: T;
}

function isSameDocument({ doc: a }: Ordered, { doc: b }: Ordered): boolean {
  return a.id === b.id && JSON.stringify(a.key) === JSON.stringify(b.key);
}

/**
 * Keeps one write in flight for each id and key. Of those that wait, it sends only the one that wins, and falls back
 * on the next best if that is rejected.
 *
 * The table is our own because a Map under this much churn keeps rebuilding itself, and its outgrown tables keep
 * settled documents from being collected young.
 */
export class WriteOrder<T extends Ordered> {
  /** The writes in flight. */
  private readonly buckets: (T | undefined)[];

  /** @param expected About how many writes may be unsettled at once. */
  constructor(
    expected: number,
    private readonly winner: 'first' | 'last',
  ) {
    this.buckets = new Array<T | undefined>(2 ** Math.ceil(Math.log2(expected + 1))).fill(undefined);
  }

  /** Whether the write may go now. If not, a later `finish` says what becomes of it. */
  start(write: T): boolean {
    const identity = (write.identity = idHash(write.doc));
    for (let entry = this.buckets[this.bucketOf(write)]; entry; entry = entry.neighbour) {
      if (entry.identity !== identity || !isSameDocument(entry, write)) continue;
      (entry.others ??= []).push(write);
      return false;
    }
    this.insert(write);
    return true;
  }

  /** Undefined where nothing has waited for this write. */
  finish(write: T, isRejected: boolean): Sequel<T> | undefined {
    this.remove(write);
    const { others } = write;
    if (!others) return undefined;
    write.others = undefined;
    const firstWins = this.winner === 'first';
    const superseded = isRejected ? [] : others.splice(0, firstWins ? others.length : write.earlier);
    const next = firstWins ? others.shift() : others.pop();
    if (next) {
      next.others = others;
      next.earlier = firstWins ? 0 : others.length;
      this.insert(next);
    }
    return { superseded, next };
  }

  private bucketOf({ identity }: T): number {
    return identity & (this.buckets.length - 1);
  }

  private insert(write: T): void {
    const bucket = this.bucketOf(write);
    write.neighbour = this.buckets[bucket];
    this.buckets[bucket] = write;
  }

  private remove(write: T): void {
    const bucket = this.bucketOf(write);
    let before = this.buckets[bucket]!;
    if (before === write) this.buckets[bucket] = write.neighbour;
    else {
      while (before.neighbour !== write) before = before.neighbour!;
      before.neighbour = write.neighbour;
    }
    write.neighbour = undefined;
  }
}
