import fc from 'fast-check';
import { noCounts } from '#contracts';
import { STORED } from '../entry.js';
import { Fingerprinter } from '../fingerprint.js';
import { Spill } from '../spill.js';
import { Judge } from './judge.js';

const prints = new Fingerprinter(['/id']);
const NOW = 1_800_000_000;

interface Document {
  id: number;
  v: number;
  _ts?: number;
}

/** Loads pieces in an order that the seed mixes, as the service would take them, and then puts them in order. */
function load(mode: 'upsert' | 'create', before: Document[], pieces: Document[][], seed: number) {
  const container = new Map(before.map((document) => [document.id, { ...document, _ts: NOW - 1000 }]));
  const skipped = pieces.map(() => 0);
  const left = pieces.map((records) => [...records]);
  for (let turn = seed; left.some((records) => records.length > 0); turn = ((turn * 31 + 7) % 10_007) + 1) {
    const open = left.flatMap((records, at) => (records.length > 0 ? at : []));
    const at = open[turn % open.length];
    const record = left[at].shift()!;
    if (mode === 'create' && container.has(record.id)) skipped[at]++;
    else container.set(record.id, { ...record, _ts: NOW });
  }
  const records = pieces.flat().filter(({ id }) => container.get(id)!._ts === NOW);
  for (const record of mode === 'create' ? records.toReversed() : records)
    container.set(record.id, { ...record, _ts: NOW });
  return { container, skipped };
}

async function judge(
  mode: 'upsert' | 'create',
  pieces: Document[][],
  { container, skipped }: ReturnType<typeof load>,
) {
  const spill = new Spill({ blockEntries: 2, bucketEntries: 6 });
  const print = (document: Document) => prints.of(JSON.stringify({ ...document, id: String(document.id) }));
  const tally = {
    matched: 0,
    missing: 0,
    different: 0,
    rounded: 0,
    superseded: 0,
    kept: 0,
    rejected: 0,
    undecided: 0,
    other: 0,
  };
  try {
    pieces.forEach((records, piece) =>
      records.forEach((record, at) => spill.add(print(record), piece, at, at + 1)),
    );
    for (const document of container.values()) spill.add(print(document), STORED);
    const views = skipped.map((count) => ({
      counts: { ...noCounts(), skipped: count },
      endedAt: NOW * 1000,
      unreadable: false,
    }));
    const leads = await new Judge({ startedAt: NOW * 1000, spec: { mode } }, views, tally, NOW).decide(spill);
    return {
      ...tally,
      named: leads.map(({ kind, record }) => [kind, pieces[record.piece][record.offset].id]),
    };
  } finally {
    spill.close();
  }
}

const documents = fc.array(fc.record({ id: fc.nat(9), v: fc.nat(2) }), { maxLength: 12 });
const loads = fc.tuple(
  fc.constantFrom('upsert', 'create'),
  documents,
  fc.array(documents, { maxLength: 4 }),
  fc.nat(999),
);
const settings = { seed: 6, numRuns: 150 };

describe('judging a load', () => {
  it('raises no alarm on any order of writes, and accounts for every record', () => {
    const property = fc.asyncProperty(loads, async ([mode, before, pieces, seed]) => {
      const loaded = load(mode, before, pieces, seed);
      const result = await judge(mode, pieces, loaded);
      expect(result).toMatchObject({ missing: 0, different: 0, rounded: 0, named: [] });
      expect(result.matched + result.superseded + result.kept).toBe(pieces.flat().length);
      expect(result.matched + result.kept + result.other).toBe(loaded.container.size);
    });
    return fc.assert(property, settings);
  });

  it('names any one document that the job wrote, once it is altered or deleted', () => {
    const property = fc.asyncProperty(loads, fc.boolean(), async ([mode, before, pieces, seed], deletes) => {
      const loaded = load(mode, before, pieces, seed);
      const written = [...loaded.container.values()].filter(({ _ts }) => _ts === NOW);
      fc.pre(written.length > 0);
      const { id } = written[seed % written.length];
      if (deletes) loaded.container.delete(id);
      else loaded.container.set(id, { id, v: -1, _ts: NOW });
      const kind = deletes ? 'missing' : 'different';
      expect(await judge(mode, pieces, loaded)).toMatchObject({ [kind]: 1, named: [[kind, id]] });
    });
    return fc.assert(property, settings);
  });

  it.each([
    ['upsert', 1],
    ['create', 2],
  ] as const)('in %s mode does not accept the repeat that should have lost', async (mode, loser) => {
    const records = [1, 2].map((v) => ({ id: 1, v }));
    for (const pieces of [[records], records.map((record) => [record])]) {
      for (const seed of [0, 1]) {
        const loaded = load(mode, [], pieces, seed);
        loaded.container.set(1, { id: 1, v: loser, _ts: NOW });
        expect(await judge(mode, pieces, loaded)).toMatchObject({ different: 1, superseded: 1, kept: 0 });
      }
    }
  });

  it('does not let spare skips excuse a losing record that the job wrote', async () => {
    const pieces = [1, 2].map((v) => [{ id: 1, v }]);
    const judged = (_ts: number) =>
      judge('create', pieces, { container: new Map([[1, { id: 1, v: 2, _ts }]]), skipped: [1, 1] });
    expect(await judged(NOW)).toMatchObject({ different: 1, kept: 0 });
    expect(await judged(NOW - 1)).toMatchObject({ different: 0, kept: 1 });
  });

  it('does not excuse a document that was written after its file was loaded', async () => {
    const loaded = { container: new Map([[1, { id: 1, v: 9, _ts: NOW + 3600 }]]), skipped: [1] };
    expect(await judge('create', [[{ id: 1, v: 1 }]], loaded)).toMatchObject({ different: 1, kept: 0 });
  });
});
