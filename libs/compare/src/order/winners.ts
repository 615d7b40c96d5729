import { comparePlaces, type Entry } from '../entry.js';
import type { Piece } from '../job-source.js';
import { Spill, type SpillSizes } from '../spill.js';

/** Records that must be written again, in the order of the source. */
export interface WinnerPage {
  pieces: number[];
  /** From the offset of the one before, where that is of the same piece. */
  gaps: number[];
  /** In create mode, the `rounded` hashes of the records that each has beaten. */
  losers: number[][];
}

const PAGE_ENTRIES = 20_000;
const [WINNER, LOSER] = [0, 1];

/**
 * Takes winners in any order, and gives them back in the order of the source. A spill sorts by `identityLow`, so
 * that is made to say how far through the source a record is.
 */
export class WinnerSorter {
  private readonly spill: Spill;
  /** How many records come before each piece. */
  private readonly before: number[] = [];
  private records = 0;

  /** @param shares The first piece of each. No page spans two. */
  constructor(
    private readonly pieces: readonly Pick<Piece, 'counts' | 'range' | 'endOffset'>[],
    private readonly shares: readonly number[],
    sizes?: SpillSizes,
    private readonly pageEntries = PAGE_ENTRIES,
  ) {
    this.spill = new Spill(sizes);
    for (const { counts } of pieces) this.before.push((this.records += counts.read) - counts.read);
  }

  add(winner: Entry, losers: Iterable<number> = []): void {
    const { piece, offset } = winner;
    const { counts, range, endOffset } = this.pieces[piece];
    const start = range?.start ?? 0;
    const through = Math.max(0, Math.min(1, (offset - start) / Math.max(1, endOffset - start)));
    const position = (this.before[piece] + through * counts.read) / this.records;
    const sorted = { ...winner, identityLow: Math.floor(position * (2 ** 32 - 1)) };
    this.spill.add(sorted, piece, offset, WINNER);
    for (sorted.rounded of losers) this.spill.add(sorted, piece, offset, LOSER);
  }

  async *pages(): AsyncGenerator<{ share: number; page: WinnerPage }> {
    const { shares } = this;
    let page: WinnerPage = { pieces: [], gaps: [], losers: [] };
    let [share, entries, last] = [0, 0, 0];
    for await (const bucket of this.spill.drain()) {
      const sorted = [...bucket].sort((a, b) => comparePlaces(a, b) || a.line - b.line);
      for (const { piece, offset, line: kind, rounded } of sorted) {
        if (kind === WINNER && entries > 0 && (piece >= shares[share + 1] || entries >= this.pageEntries)) {
          yield { share, page };
          page = { pieces: [], gaps: [], losers: [] };
          entries = 0;
        }
        entries++;
        if (kind === LOSER) {
          page.losers.at(-1)!.push(rounded);
          continue;
        }
        while (piece >= shares[share + 1]) share++;
        page.gaps.push(page.pieces.at(-1) === piece ? offset - last : offset);
        page.pieces.push(piece);
        page.losers.push([]);
        last = offset;
      }
    }
    if (entries > 0) yield { share, page };
  }

  close(): void {
    this.spill.close();
  }
}

/** Walks along the winners of a share, with one page in memory. */
export class WinnerList {
  /** Where the next winner is. The piece is -1 before the first, and Infinity after the last. */
  piece = -1;
  offset = 0;
  private page: WinnerPage = { pieces: [], gaps: [], losers: [] };
  private at = 0;
  private fetched = 0;

  constructor(
    private readonly pages: number,
    private readonly fetch: (index: number) => Promise<WinnerPage>,
  ) {}

  get losers(): readonly number[] {
    return this.page.losers[this.at];
  }

  /** Moves on to the first winner that is not before this place. */
  async seek(piece: number, offset: number): Promise<void> {
    while (this.piece < piece || (this.piece === piece && this.offset < offset)) {
      if (++this.at >= this.page.pieces.length) {
        if (this.fetched === this.pages) return void (this.piece = Infinity);
        this.page = await this.fetch(this.fetched++);
        this.at = 0;
      }
      const { pieces, gaps } = this.page;
      this.offset = gaps[this.at] + (this.at > 0 && pieces[this.at] === this.piece ? this.offset : 0);
      this.piece = pieces[this.at];
    }
  }
}
