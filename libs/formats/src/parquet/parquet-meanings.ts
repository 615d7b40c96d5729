/* What a stored value means, where its Parquet type alone would give a wrong or useless one. */
import type { SchemaElement } from 'hyparquet';
import type { ColumnHint, Hints } from './parquet-hints.js';
import { isoDate, isoDuration, JULIAN_DAY_OF_1970, julianShift, pandasPeriod } from './parquet-times.js';
import type { Render } from './parquet-values.js';

const MAX_INT32 = 2 ** 31 - 1;
const MAX_INT64 = 2n ** 63n - 1n;
/** pandas' "not a time". */
const NAT = -MAX_INT64 - 1n;
const [INFINITY, MINUS_INFINITY] = ['"Infinity"', '"-Infinity"'];
const TICKS_PER_DAY = { MILLIS: 86_400_000n, MICROS: 86_400_000_000n, NANOS: 86_400_000_000_000n };

/**
 * Renders the values that mean more than their type says, and gives undefined for the others.
 * @param plain How the column's Parquet type is rendered.
 */
export function meaningOf(element: SchemaElement, hints: Hints, plain: Render): Render | undefined {
  const { logical_type: logical, converted_type: converted, type } = element;
  const { julian } = hints;
  const hinted = fromHint(element, hints.columns.get(element) ?? {});
  if (hinted) return hinted;

  if ((logical?.type ?? converted) === 'DATE') {
    return (days: number) => {
      if (Math.abs(days) >= MAX_INT32) return days > 0 ? INFINITY : MINUS_INFINITY;
      return julian.others ? `"${isoDate(days + julianShift(days))}"` : undefined;
    };
  }
  if (type === 'INT96' && julian.int96) {
    return (stored: string) => {
      const bytes = Buffer.from(stored, 'latin1');
      const day = bytes.readInt32LE(8);
      bytes.writeInt32LE((day + julianShift(day - JULIAN_DAY_OF_1970)) | 0, 8);
      return plain(bytes.toString('latin1') as never);
    };
  }
  const unit = logical?.type === 'TIMESTAMP' ? logical.unit : /^TIMESTAMP_(\w+)/.exec(converted ?? '')?.[1];
  if (unit === undefined) return undefined;
  const perDay = TICKS_PER_DAY[unit as keyof typeof TICKS_PER_DAY];
  const hasInfinity = unit !== 'NANOS' || hints.hasInfiniteNanoseconds;
  return (ticks: bigint) => {
    if (ticks >= 0n) return hasInfinity && ticks === MAX_INT64 ? INFINITY : undefined;
    if (ticks === NAT && unit === 'NANOS') return 'null';
    if (hasInfinity && ticks <= -MAX_INT64) return MINUS_INFINITY;
    if (!julian.others) return undefined;
    const days = Number((ticks + 1n) / perDay) - 1;
    return plain((ticks + BigInt(julianShift(days)) * perDay) as never);
  };
}

function fromHint(element: SchemaElement, hint: ColumnHint): Render | undefined {
  const { type } = element;
  const { durationDigits, period, integer, isMonths } = hint;
  if (type === 'INT32' && isMonths)
    return (months: number) => `"${months < 0 ? '-' : ''}P${Math.abs(months)}M"`;
  if (type === 'FIXED_LEN_BYTE_ARRAY' && element.type_length === 16 && integer?.bits === 128) {
    return (bytes: string) => {
      const value = BigInt(`0x${Buffer.from(bytes, 'latin1').reverse().toString('hex')}`);
      return `${integer.isSigned ? BigInt.asIntN(128, value) : value}`;
    };
  }
  if (type !== 'INT64') return undefined;
  const render = durationDigits !== undefined ? isoDuration(durationDigits) : period && pandasPeriod(period);
  return render ? (ticks: bigint) => (ticks === NAT ? 'null' : render(ticks)) : undefined;
}
