import type { Repeats } from '#contracts';
import { comparePlaces, sameContent, type Entry } from '../entry.js';
import type { Candidate, Group, Winner } from '../groups.js';
import type { WinnerSorter } from './winners.js';

/** A conflict of which only the places are known so far. */
export interface Clash {
  winner: Entry;
  loser: Entry;
}

interface Findings {
  repeats: Repeats[];
  clashes: Clash[];
}

export interface Rules {
  winner: Winner;
  pieces: readonly { scan: number }[];
  /** Winners in the pieces before this one are known to be stored. */
  settledBefore: number;
  /** Winners in the pieces before this one are checked even without a rival, as a lost file may have held one. */
  doubtfulBefore: number;
}

/** How many conflicts a job names. All are counted. */
export const MOST_CONFLICTS_NAMED = 100;

export function earlierOf({ winner, loser }: Clash): Entry {
  return comparePlaces(winner, loser) < 0 ? winner : loser;
}

/** Decides for each id and key whether the pieces may have raced for it, and counts its repeats. */
export class Decision {
  private readonly repeats: Map<number, Repeats>;
  private clashes: Clash[];

  /**
   * @param before What was found for other ids.
   * @param winners Takes each record that should be stored and may not be.
   */
  constructor(
    private readonly rules: Rules,
    before: Findings,
    private readonly winners: Pick<WinnerSorter, 'add'>,
  ) {
    this.repeats = new Map(before.repeats.map((repeats) => [repeats.scan, { ...repeats }]));
    this.clashes = [...before.clashes];
  }

  weigh({ candidates }: Group): void {
    const { winner, settledBefore, doubtfulBefore } = this.rules;
    if (candidates.length > 1 || candidates[0].count > 1) this.count(candidates);
    const { record } = candidates[0];
    if (record.piece < settledBefore) return;
    // A piece is loaded in order, so only the record that wins in it can be left standing.
    const losers = candidates.filter((other) => !sameContent(other.record, record));
    if (losers.length === 0 && record.piece >= doubtfulBefore) return;
    this.winners.add(record, winner === 'first' ? new Set(losers.map((loser) => loser.record.rounded)) : []);
  }

  result(): Findings {
    this.keepEarliest();
    return { repeats: [...this.repeats.values()], clashes: this.clashes };
  }

  /** Those near the start of the source are the quickest to look up. */
  private keepEarliest(): void {
    this.clashes.sort((a, b) => comparePlaces(earlierOf(a), earlierOf(b)));
    this.clashes = this.clashes.slice(0, MOST_CONFLICTS_NAMED);
  }

  /** A later scan is meant to update an earlier one, so each is counted by itself. */
  private count(candidates: Candidate[]): void {
    const scanOf = ({ record }: Candidate): number => this.rules.pieces[record.piece].scan;
    for (let start = 0, end = 0; start < candidates.length; start = end) {
      const scan = scanOf(candidates[start]);
      const repeats = this.repeats.get(scan) ?? { scan, superseded: 0, conflicts: 0 };
      const winner = candidates[start].record;
      let loser: Entry | undefined;
      let records = 0;
      for (; end < candidates.length && scanOf(candidates[end]) === scan; end++) {
        const { record, rival, count } = candidates[end];
        records += count;
        loser ??= sameContent(record, winner) ? rival : record;
      }
      if (records === 1) continue;
      this.repeats.set(scan, repeats);
      repeats.superseded += records - 1;
      if (!loser) continue;
      repeats.conflicts++;
      if (this.clashes.push({ winner, loser }) > 10 * MOST_CONFLICTS_NAMED) this.keepEarliest();
    }
  }
}
