import type { Job } from '#contracts';
import { isRounding, sameContent } from './fingerprint.js';
import type { Piece } from './job-source.js';
import { MOST_NAMED, type Finding, type VerifyCounts } from './report.js';
import { STORED, type Entry, type Spill } from './spill.js';

/** A finding of which only the record's place is known so far. */
export interface Lead extends Pick<Finding, 'kind' | 'note'> {
  record: Entry;
}

/** All that has one id and key. */
interface Group {
  /** More than one only where two identities share a hash, or a document was made again during the scan. */
  stored: Entry[];
  /** The record that each piece left standing. No order holds between pieces, so any of them may have won. */
  records: Entry[];
  /** Where each piece's record is in `records`, once there are two. */
  places?: Map<number, number>;
}

/** How far the clocks of the workers and of the service may be apart. */
const SKEW_MS = 60_000;
const ONE_OF_SEVERAL =
  'More documents differ than the job skipped. This is among the last written of them, so it may be one that was skipped.';

function sumOf(values: Iterable<number>): number {
  let sum = 0;
  for (const value of values) sum += value;
  return sum;
}

/**
 * Decides what became of each id and key.
 *
 * In create mode a document may differ because its record was skipped. The job counted its skips without naming them,
 * so each piece has that many excuses. Every record that is known to have been skipped uses one up, and what
 * differs beyond them is damage.
 */
export class Judge {
  private readonly leads: Record<Lead['kind'], Lead[]> = { missing: [], different: [], rounded: [] };
  private readonly creates: boolean;
  /** By piece: the excuses that are left, and the documents that need one. */
  private readonly excuses: number[];
  private readonly claims: number[];
  /** Skips that are certain, although it is not known which piece made them. */
  private unplacedSkips = 0;

  constructor(
    private readonly job: Pick<Job, 'startedAt'> & { spec: Pick<Job['spec'], 'mode'> },
    private readonly pieces: readonly Pick<Piece, 'counts' | 'endedAt' | 'unreadable'>[],
    private readonly tally: VerifyCounts,
  ) {
    this.creates = job.spec.mode === 'create';
    this.excuses = pieces.map(({ counts }) => counts.skipped);
    this.claims = pieces.map(() => 0);
  }

  /** Adds to the tally, and returns the first few of each kind of finding. */
  decide(spill: Spill): Lead[] {
    const repeated = (piece: number): void => {
      this.tally.superseded++;
      this.excuses[piece]--;
    };
    for (const group of this.groups(spill, repeated)) this.weigh(group);
    if (this.tally.kept > 0) this.settleClaims(spill);
    return Object.values(this.leads).flat();
  }

  private *groups(spill: Spill, onRepeat?: (piece: number) => void): Generator<Group> {
    for (const bucket of spill.read()) {
      const groups = new Map<number, Group>();
      for (const entry of bucket) {
        const { piece } = entry;
        if (piece !== STORED && this.pieces[piece].unreadable) continue;
        // The 53 bits that a number holds; the bucket stands for 8 more.
        const identity = entry.identityHigh * 2 ** 21 + (entry.identityLow >>> 11);
        let group = groups.get(identity);
        if (!group) groups.set(identity, (group = { stored: [], records: [], places: undefined }));
        const { records } = group;
        if (piece === STORED) group.stored = [...group.stored, entry];
        else if (records.length === 0) group.records = [entry];
        else {
          group.places ??= new Map([[records[0].piece, 0]]);
          const place = group.places.get(piece);
          if (place === undefined) group.places.set(piece, records.push(entry) - 1);
          else {
            onRepeat?.(piece);
            if (!this.creates) records[place] = entry;
          }
        }
      }
      yield* groups.values();
    }
  }

  private verdictOf({ stored, records }: Group): {
    kind: Lead['kind'] | 'matched' | 'kept';
    likely: Entry[];
  } {
    if (stored.length === 0) return { kind: 'missing', likely: records };
    const same = records.filter((record) => stored.some((document) => sameContent(record, document)));
    if (same.length > 0) return { kind: 'matched', likely: same };
    const near = records.filter((record) => stored.some((document) => isRounding(record, document)));
    if (near.length > 0) return { kind: 'rounded', likely: near };
    const wasThere = ({ piece }: Entry): boolean =>
      stored[0].writtenAt * 1000 <= this.pieces[piece].endedAt + SKEW_MS;
    return { kind: this.creates && records.every(wasThere) ? 'kept' : 'different', likely: records };
  }

  private weigh(group: Group): void {
    const { stored, records } = group;
    if (records.length === 0) return void (this.tally.other += stored.length);
    const { kind, likely } = this.verdictOf(group);
    this.tally[kind]++;
    this.tally.superseded += records.length - 1;
    if (kind === 'kept') return records.forEach(({ piece }) => this.claims[piece]++);
    if (kind !== 'matched' && this.leads[kind].length < MOST_NAMED)
      this.leads[kind].push({ kind, record: likely[0] });
    if (!this.creates) return;
    const isOlderThanJob = stored.length > 0 && stored[0].writtenAt * 1000 < this.job.startedAt - SKEW_MS;
    const winners = new Set(isOlderThanJob ? [] : likely);
    for (const record of records) if (!winners.has(record)) this.excuses[record.piece]--;
    this.unplacedSkips += Math.max(0, winners.size - 1);
  }

  private settleClaims(spill: Spill): void {
    const { tally, claims, excuses } = this;
    const lacking = claims.map((count, piece) => Math.max(0, count - Math.max(0, excuses[piece])));
    const lackingInPieces = sumOf(lacking);
    const lackingInAll = sumOf(claims) + this.unplacedSkips - sumOf(excuses);
    const damaged = Math.min(tally.kept, Math.max(lackingInPieces, lackingInAll));
    if (damaged === 0) return;
    tally.kept -= damaged;
    tally.different += damaged;

    // What was there before the job is older than what the job wrote, so the damage is among the last written.
    let suspects: { record: Entry; at: number }[] = [];
    const keepLatest = (): unknown =>
      (suspects = suspects.sort((a, b) => b.at - a.at).slice(0, MOST_NAMED + 1));
    for (const group of this.groups(spill)) {
      const record = group.records.find(({ piece }) => lacking[piece] > 0 || lackingInAll > lackingInPieces);
      if (!record || this.verdictOf(group).kind !== 'kept') continue;
      if (suspects.push({ record, at: group.stored[0].writtenAt }) > 2 * MOST_NAMED) keepLatest();
    }
    keepLatest();
    const named = suspects.filter(({ at }) => at >= (suspects.at(damaged - 1)?.at ?? 0));
    const note = named.length > damaged ? ONE_OF_SEVERAL : undefined;
    const leads = named.map(({ record }): Lead => ({ kind: 'different', record, note }));
    this.leads.different = [...this.leads.different, ...leads].slice(0, MOST_NAMED);
  }
}
