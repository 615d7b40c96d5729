const DAY_SECONDS = 86_400;
/** The calendar repeats after 400 years, which brings any date into the range of `Date`. */
const CYCLE_DAYS = 146_097;
const JULIAN_DAY_OF_1970 = 2_440_588;
const MAX_CACHED_DATES = 40_000;
const TWO_DIGITS = Array.from({ length: 60 }, (_, value) => String(value).padStart(2, '0'));

const dates = new Map<number, string>();

/** Days since 1970 as ISO 8601, without quotes. */
export function isoDate(days: number): string {
  let date = dates.get(days);
  if (date === undefined) {
    const cycles = Math.floor(days / CYCLE_DAYS);
    const iso = new Date((days - cycles * CYCLE_DAYS) * DAY_SECONDS * 1000).toISOString();
    const year = Number(iso.slice(0, 4)) + cycles * 400;
    const sign = year < 0 ? '-' : year > 9999 ? '+' : '';
    date = [sign, String(Math.abs(year)).padStart(sign ? 6 : 4, '0'), iso.slice(4, 10)].join('');
    if (dates.size >= MAX_CACHED_DATES) dates.clear();
    dates.set(days, date);
  }
  return date;
}

/** Renders a time of day, counted in seconds with this many decimals, as a JSON string. */
export function isoTime(digits: number, zone: string): (ticks: number | bigint) => string {
  return (ticks) => `"${clock(Number(ticks), digits)}${zone}"`;
}

/** Renders a time since 1970, counted in seconds with this many decimals, as a JSON string. */
export function isoTimestamp(digits: number, zone: string): (ticks: bigint) => string {
  const perDay = BigInt(DAY_SECONDS * 10 ** digits);
  return (ticks) => {
    const rest = Number(ticks % perDay);
    const days = Number(ticks / perDay);
    if (rest < 0) return `"${isoDate(days - 1)}T${clock(rest + Number(perDay), digits)}${zone}"`;
    return `"${isoDate(days)}T${clock(rest, digits)}${zone}"`;
  };
}

const fromNanoseconds = isoTimestamp(9, 'Z');

/** INT96: the nanoseconds of the day, then the Julian day. */
export function sparkTimestamp(bytes: Buffer): string {
  const nanoseconds = bytes.readBigInt64LE(0);
  const total = BigInt(bytes.readInt32LE(8) - JULIAN_DAY_OF_1970) * 86_400_000_000_000n + nanoseconds;
  // Spark's 64-bit microseconds overflow for far dates when it writes, and overflow back when it reads.
  return fromNanoseconds(nanoseconds < 0n ? BigInt.asIntN(64, total / 1000n) * 1000n : total);
}

function clock(ticks: number, digits: number): string {
  const perSecond = digits === 3 ? 1e3 : digits === 6 ? 1e6 : 1e9;
  const seconds = Math.floor(ticks / perSecond);
  if (seconds < 0 || seconds > DAY_SECONDS) throw new Error('a time lies outside its day');
  const fraction = `${ticks - seconds * perSecond}`.padStart(digits, '0');
  const minutes = Math.floor(seconds / 60);
  return `${TWO_DIGITS[Math.floor(minutes / 60)]}:${TWO_DIGITS[minutes % 60]}:${TWO_DIGITS[seconds % 60]}.${fraction}`;
}
