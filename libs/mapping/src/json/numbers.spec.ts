import fc from 'fast-check';
import { Field } from './field.js';
import { scanned, scanRecord } from './scanner.js';

function isLarge(number: string) {
  expect(scanRecord(Buffer.from(`{"n":${number}}`), new Field())).toBe(true);
  return scanned.largeNumbers.length > 0;
}

it.each([
  ...['9223372036854775807', '-9223372036854775808', '18446744073709551616', '1.500000000000000000'],
  ...[
    '0.10000000000000001',
    '0.10000000000000000555',
    '1.000000000000000056e-01',
    '4.9E-324',
    '1.9999999999999998E23',
  ],
  // C rounds this tie down, and Python's Decimal prints every digit.
  ...[
    '1234567890123456.2',
    '0.1000000000000000055511151231257827021181583404541015625',
    BigInt(1e300).toString(),
  ],
])('%s survives', (number) => expect(isLarge(number)).toBe(false));

it.each([
  ...['12345678901234567890123', '9223372036854775809', '-9223372036854775809', '1e999', '1e-999'],
  ...['123456789012345.678901234567891', '0.123456789012345678901234567891', `0.${'1'.repeat(120)}`],
])('%s does not', (number) => expect(isLarge(number)).toBe(true));

it('takes a double printed to any precision, and any 64-bit integer', () => {
  const double = fc.double({ noNaN: true, noDefaultInfinity: true });
  fc.assert(
    fc.property(
      double,
      fc.integer({ min: 17, max: 100 }),
      fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
      (value, digits, integer) => {
        const spellings = [
          value,
          value.toPrecision(digits),
          value.toExponential(digits),
          value.toFixed(digits),
          integer,
        ];
        expect(spellings.map(String).filter(isLarge)).toEqual([]);
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});
