import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { keyHashOf } from './key-hash.js';
import { Router, tile } from './router.js';

const require = createRequire(import.meta.url);
const sdk = require(join(dirname(require.resolve('@azure/cosmos')), 'utils/hashing/hash.js'));

const value = fc.oneof(
  fc.string({ maxLength: 40 }),
  fc.string({ unit: 'grapheme', maxLength: 60 }),
  fc.string({ unit: 'binary-ascii', minLength: 90, maxLength: 300, size: 'max' }),
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  fc.integer(),
  fc.constantFrom(null, true, false, '', 0, {}),
);
const kinds = [
  ['version 1', { paths: ['/a'], kind: 'Hash', version: 1 }],
  ['version 2', { paths: ['/a'], kind: 'Hash', version: 2 }],
  ['hierarchical', { paths: ['/a', '/b', '/c'], kind: 'MultiHash', version: 2 }],
];

describe.each(kinds)('%s keys', (_name, definition) => {
  const key = fc.array(value, { minLength: definition.paths.length, maxLength: definition.paths.length });

  test('hash as the SDK hashes them', () => {
    const hash = keyHashOf(definition);
    fc.assert(
      fc.property(key, (values) => {
        const expected = sdk.hashPartitionKey(values, definition);
        expect(hash.effectiveKey(values)).toBe(expected);
        expect(expected.startsWith(hash.prefix(hash.lead(values)))).toBe(true);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  test('go to the range that holds their hash, also on and beside a boundary', () => {
    const bound = fc.tuple(key, fc.constantFrom(6, 8, 14, 32, 40, 500));
    fc.assert(
      fc.property(fc.array(bound, { maxLength: 8 }), fc.array(key, { maxLength: 8 }), (bounds, others) => {
        const cuts = bounds.map(([values, length]) =>
          sdk.hashPartitionKey(values, definition).slice(0, length),
        );
        const edges = ['', ...[...new Set(cuts)].sort(), 'FF'];
        const ranges = edges
          .slice(1)
          .map((max, at) => ({ id: `${at}`, minInclusive: edges[at], maxExclusive: max }));
        const router = new Router(definition, ranges);
        const siblings = bounds.flatMap(([[first]]) => others.map(([, ...rest]) => [first, ...rest]));
        for (const values of [...bounds.map(([values]) => values), ...others, ...siblings]) {
          const hash = sdk.hashPartitionKey(values, definition);
          const expected = ranges.findIndex(
            (range) => range.minInclusive <= hash && hash < range.maxExclusive,
          );
          expect(router.indexOf(values)).toBe(expected);
        }
      }),
      { seed: 2, numRuns: 60 },
    );
  });
});

test('version 2 gives the vectors of the .NET SDK', () => {
  const hash = keyHashOf(kinds[1][1]);
  expect(hash.effectiveKey(['redmond'])).toBe('22E342F38A486A088463DFF7838A5963');
  expect(hash.effectiveKey([null])).toBe('378867E4430E67857ACE5C908374FE16');
});

test('a listing drops split parents, and is not used while it has a gap', () => {
  const parent = { id: '0', minInclusive: '', maxExclusive: 'FF' };
  const left = { id: '1', minInclusive: '', maxExclusive: '20', parents: ['0'] };
  const right = { id: '2', minInclusive: '20', maxExclusive: 'FF', parents: ['0'] };
  expect(tile([right, parent, left])).toEqual([left, right]);
  expect(tile([parent, left])).toBeUndefined();
  expect(tile([parent, right])).toBeUndefined();
});
