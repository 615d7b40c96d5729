import { comparePlaces, sameContent, sameIdentity, STORED, type Entry } from './entry.js';

/** Which of several records with one id and key is kept: the first in create mode, and otherwise the last. */
export type Winner = 'first' | 'last';

/** The records of one piece that have one id and key. */
export interface Candidate {
  /** The one that wins among them. */
  record: Entry;
  /** One whose content differs from that, if any does. */
  rival?: Entry;
  count: number;
}

/** All that has one id and key. Its size does not grow with the repeats inside a piece. */
export interface Group {
  stored?: Entry;
  /** From the one that wins to the one that is furthest from winning. */
  candidates: Candidate[];
}

interface OpenGroup extends Group {
  first: Entry;
  /** Another group with the same `identityHigh`. */
  next?: OpenGroup;
  /** Made once a second piece has a record. */
  byPiece?: Map<number, Candidate>;
}

function addRecord(group: OpenGroup, record: Entry, sign: number): void {
  const { candidates } = group;
  const only = candidates.at(0);
  if (only && only.record.piece !== record.piece) group.byPiece ??= new Map([[only.record.piece, only]]);
  const candidate = group.byPiece ? group.byPiece.get(record.piece) : only;
  if (!candidate) {
    const added = { record, rival: undefined, count: 1 };
    // An array that is pushed to takes room for 17.
    if (only) candidates.push(added);
    else group.candidates = [added];
    group.byPiece?.set(record.piece, added);
    return;
  }
  candidate.count++;
  const wins = sign * comparePlaces(record, candidate.record) < 0;
  if (!sameContent(record, candidate.record)) candidate.rival = wins ? candidate.record : record;
  if (wins) candidate.record = record;
}

/**
 * Brings together the entries of each id and key, a bucket at a time.
 * @param pieces What was read of an unreadable one is left out.
 */
export async function* groupsOf(
  buckets: AsyncIterable<Iterable<Entry>>,
  winner: Winner,
  pieces: readonly { unreadable: boolean }[],
): AsyncGenerator<Group[]> {
  const sign = winner === 'first' ? 1 : -1;
  for await (const bucket of buckets) {
    const table = new Map<number, OpenGroup>();
    const groups: OpenGroup[] = [];
    for (const entry of bucket) {
      if (entry.piece !== STORED && pieces[entry.piece].unreadable) continue;
      const next = table.get(entry.identityHigh);
      let group = next;
      while (group && !sameIdentity(group.first, entry)) group = group.next;
      if (!group) {
        group = { first: entry, stored: undefined, candidates: [], next, byPiece: undefined };
        table.set(entry.identityHigh, group);
        groups.push(group);
      }
      // A scan meets a document twice only if it was made again meanwhile.
      if (entry.piece === STORED) group.stored = entry;
      else addRecord(group, entry, sign);
    }
    for (const { candidates, byPiece } of groups)
      if (byPiece) candidates.sort((a, b) => sign * comparePlaces(a.record, b.record));
    yield groups;
  }
}
