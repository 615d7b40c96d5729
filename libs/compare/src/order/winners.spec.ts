import fc from 'fast-check';
import { noCounts } from '#contracts';
import { Fingerprinter } from '../fingerprint.js';
import { idHash } from './id-hash.js';
import { WinnerList, WinnerSorter, type WinnerPage } from './winners.js';

const print = new Fingerprinter([]).of('{"id":"a"}');
const pieces = [3, 900, 1, 70, 5].map((read, index) => ({
  counts: { ...noCounts(), read },
  range: index === 1 ? { start: 500, end: 2 ** 33 } : undefined,
  endOffset: index === 1 ? 2 ** 33 : 100,
}));
const shares = [0, 1, 3];

describe('the winners', () => {
  it('come back in the order of the source, share by share, with their losers', () => {
    const offset = fc.oneof(
      fc.nat(120),
      fc.nat().map((n) => n * 4),
    );
    const winner = fc.record({ piece: fc.nat(4), offset, losers: fc.array(fc.integer(), { maxLength: 3 }) });
    const winners = fc.uniqueArray(winner, {
      selector: (one) => `${one.piece} ${one.offset}`,
      maxLength: 40,
      size: 'max',
    });
    const property = fc.asyncProperty(winners, async (all) => {
      const sorter = new WinnerSorter(pieces, shares, { blockEntries: 4, bucketEntries: 30 }, 5);
      for (const { piece, offset, losers } of all) sorter.add({ ...print, piece, offset, line: 7 }, losers);
      const pages: WinnerPage[][] = shares.map(() => []);
      for await (const { share, page } of sorter.pages()) pages[share].push(page);
      sorter.close();
      const found = [];
      for (const [share, own] of pages.entries()) {
        const list = new WinnerList(own.length, async (index) => own[index]);
        for (await list.seek(0, 0); list.piece < Infinity; await list.seek(list.piece, list.offset + 1)) {
          expect(shares.findLastIndex((first) => first <= list.piece)).toBe(share);
          found.push({ piece: list.piece, offset: list.offset, losers: list.losers });
        }
      }
      expect(found).toEqual(all.toSorted((a, b) => a.piece - b.piece || a.offset - b.offset));
    });
    return fc.assert(property, { seed: 11, numRuns: 40 });
  });
});

it('keeps the hash of ids, which is stored', () => {
  expect(idHash({ id: 'order-1', key: ['é', 7, null] })).toBe(-890068955);
});
