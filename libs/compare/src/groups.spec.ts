import { existsSync, readdirSync } from 'node:fs';
import fc from 'fast-check';
import { STORED } from './entry.js';
import { Fingerprinter } from './fingerprint.js';
import { groupsOf } from './groups.js';
import { Spill } from './spill.js';

const prints = new Fingerprinter(['/pk']);
const print = (id: number | string, v = 0) => prints.of(JSON.stringify({ id: String(id), pk: 'p', v }));
const settings = { seed: 11, numRuns: 40 };

describe('finding records by id and key', () => {
  it('gives each id once, with the winner of each piece in order, however entries arrive and spill', () => {
    const record = fc.record({ id: fc.nat(7), v: fc.nat(2), piece: fc.nat(3), offset: fc.nat(2 ** 31 - 1) });
    const records = fc.uniqueArray(record, { selector: ({ offset }) => offset, maxLength: 60, size: 'max' });
    const property = fc.asyncProperty(records, fc.constantFrom('first', 'last'), async (all, winner) => {
      const spill = new Spill({ blockEntries: 3, bucketEntries: 8 });
      for (const { id, v, piece, offset } of all) spill.add(print(id, v), piece, offset * 999, id);
      spill.add(print(0), STORED);
      const ranked = all.toSorted((a, b) => a.piece - b.piece || a.offset - b.offset);
      if (winner === 'last') ranked.reverse();
      let seen = 0;
      for await (const groups of groupsOf(spill.drain(), winner, Array(4).fill({ unreadable: false }))) {
        for (const { stored, candidates } of groups) {
          const id = candidates[0]?.record.line ?? 0;
          const same = ranked.filter((other) => other.id === id);
          const expected = [...new Set(same.map(({ piece }) => piece))].map((piece) => {
            const own = same.filter((other) => other.piece === piece);
            return [piece, own[0].offset * 999, own.length, own.some(({ v }) => v !== own[0].v)];
          });
          expect(
            candidates.map(({ record, count, rival }) => [
              record.piece,
              record.offset,
              count,
              rival !== undefined && rival.contentLow !== record.contentLow,
            ]),
          ).toEqual(expected);
          expect(stored !== undefined).toBe(id === 0);
          seen += same.length;
        }
      }
      spill.close();
      expect(seen).toBe(all.length);
    });
    return fc.assert(property, settings);
  });

  it('tells apart ids that share all but 32 bits of their hashes', async () => {
    const spill = new Spill();
    for (const word of ['identityLow', 'identityHigh', 'identityTop'] as const)
      spill.add({ ...print(1), [word]: print(1)[word] ^ 1 }, 0);
    spill.add(print(1), 0);
    let found = 0;
    for await (const groups of groupsOf(spill.read(), 'last', [{ unreadable: false }]))
      found += groups.length;
    expect(found).toBe(4);
  });

  it('has three words of identity that collide by chance alone, and never together', () => {
    const all = Array.from({ length: 60_000 }, (_, n) => print(`order-${n}`));
    const words = ['identityLow', 'identityHigh', 'identityTop'] as const;
    // Less than one pair is expected in 32 bits.
    for (const word of words) expect(all.length - new Set(all.map((one) => one[word])).size).toBeLessThan(5);
    expect(new Set(all.map((one) => one.identityLow * 2 ** 20 + (one.identityTop >>> 12))).size).toBe(
      all.length,
    );
  });

  (existsSync('/proc/self/fd') ? it : it.skip)('gives back its files as it is drained', async () => {
    const openFiles = () => readdirSync('/proc/self/fd').length;
    const before = openFiles();
    const spill = new Spill({ blockEntries: 2, bucketEntries: 100 });
    for (let n = 0; n < 2000; n++) spill.add(print(n), 0);
    const held = [];
    for await (const bucket of spill.drain()) if ([...bucket].length > 0) held.push(openFiles() - before);
    expect([held[0], held.at(-1), openFiles() - before]).toEqual([16, 1, 0]);
  });
});
