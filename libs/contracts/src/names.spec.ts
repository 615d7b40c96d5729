import fc from 'fast-check';
import { compareNames } from './names.js';

const names = fc.string({ unit: fc.constantFrom(...'00129aB/-.é'), maxLength: 6 });
const settings = { seed: 11, numRuns: 2000 };

describe('the order of names', () => {
  it('takes numbers as numbers, and all else by character code', () => {
    const ordered = [
      'B',
      'a',
      'a01',
      'a1',
      'a1b',
      'a2',
      'a10',
      'm=9/d=30',
      'm=10/d=2',
      'm=10/d=11',
      'z',
      'é',
    ];
    expect(ordered.toReversed().sort(compareNames)).toEqual(ordered);
  });

  it('is total: only equal names tie, and it is antisymmetric and transitive', () => {
    const property = fc.property(fc.uniqueArray(names, { minLength: 3, maxLength: 6 }), (list) => {
      list.sort(compareNames);
      return list.every((a, i) => list.every((b, j) => compareNames(a, b) === Math.sign(i - j)));
    });
    fc.assert(property, settings);
  });

  it('compares numbers of any length exactly, with or without leading zeros', () => {
    const numbers = fc.bigInt(0n, 10n ** 30n);
    const property = fc.property(numbers, numbers, fc.nat(35), names, (n, more, width, tail) => {
      const [low, high] = [String(n).padStart(width, '0'), String(n + more + 1n)];
      return compareNames(`part-${low}.${tail}`, `part-${high}.`) === -1;
    });
    fc.assert(property, settings);
  });
});
