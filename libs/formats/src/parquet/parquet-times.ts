const DAY_SECONDS = 86_400;
/** The calendar repeats after 400 years, which brings any date into the range of `Date`. */
const CYCLE_DAYS = 146_097;
export const JULIAN_DAY_OF_1970 = 2_440_588;
/** 15 October 1582. */
const FIRST_GREGORIAN_DAY = -141_427;
/** 1 March 200 in the Julian calendar. For the next hundred years both calendars agree. */
const JULIAN_MARCH_200 = -646_420;
const JULIAN_CENTURY_DAYS = 36_525;
const WEEKDAYS = ['SUN', 'MON', 'TUE', 'WED', 'THU', 'FRI', 'SAT'];
/** pandas' frequencies below a day, in their old and new spellings, as nanoseconds. */
// prettier-ignore
const PERIOD_NANOSECONDS: Record<string, number> = { h: 36e11, H: 36e11, min: 6e10, T: 6e10, s: 1e9, S: 1e9, ms: 1e6, L: 1e6, us: 1e3, U: 1e3, ns: 1, N: 1 };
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

/** Renders a length of time, counted in seconds with this many decimals, as a JSON string: `"PT90.5S"`. */
export function isoDuration(digits: number): (ticks: bigint) => string {
  return (ticks) => {
    const text = `${ticks < 0n ? -ticks : ticks}`.padStart(digits + 1, '0');
    const point = text.length - digits;
    const fraction = text.slice(point).replace(/0+$/, '');
    return `"${ticks < 0n ? '-' : ''}PT${text.slice(0, point)}${fraction && `.${fraction}`}S"`;
  };
}

/** The days to add, so that a day before October 1582 shows the date that it had in the Julian calendar. */
export function julianShift(days: number): number {
  if (days >= FIRST_GREGORIAN_DAY) return 0;
  // The Gregorian calendar lacks the leap day of three centuries in four.
  const century = 2 + Math.floor((days - JULIAN_MARCH_200) / JULIAN_CENTURY_DAYS);
  return Math.floor(century / 4) + 2 - century;
}

/** Renders the periods of a pandas frequency, which are counted from the one that holds the start of 1970. */
export function pandasPeriod(frequency: string): ((ordinal: bigint) => string) | undefined {
  const [unit, anchor = 'SUN'] = frequency.replace(/^\d+/, '').split('-');
  const ofYear = (parts: number, suffix: (part: number) => string) => (ordinal: bigint) => {
    const years = Math.floor(Number(ordinal) / parts);
    return `"${String(1970 + years).padStart(4, '0')}${suffix(Number(ordinal) - years * parts + 1)}"`;
  };
  switch (unit) {
    case 'A':
    case 'Y':
      return ofYear(1, () => '');
    case 'Q':
      return ofYear(4, (quarter) => `Q${quarter}`);
    case 'M':
      return ofYear(12, (month) => `-${TWO_DIGITS[month]}`);
    case 'W':
      return (ordinal) => {
        const last = Number(ordinal) * 7 - 4 + WEEKDAYS.indexOf(anchor);
        return `"${isoDate(last - 6)}/${isoDate(last)}"`;
      };
    case 'B':
      return (ordinal) => `"${isoDate(Number(ordinal) + 2 * Math.floor((Number(ordinal) + 3) / 5))}"`;
    case 'D':
      return (ordinal) => `"${isoDate(Number(ordinal))}"`;
  }
  if (!Object.hasOwn(PERIOD_NANOSECONDS, unit)) return undefined;
  const digits = PERIOD_NANOSECONDS[unit] >= 1e6 ? 3 : PERIOD_NANOSECONDS[unit] >= 1e3 ? 6 : 9;
  const [render, ticks] = [isoTimestamp(digits, ''), BigInt(PERIOD_NANOSECONDS[unit] / 10 ** (9 - digits))];
  return (ordinal) => render(ordinal * ticks);
}

function clock(ticks: number, digits: number): string {
  const perSecond = digits === 3 ? 1e3 : digits === 6 ? 1e6 : 1e9;
  const seconds = Math.floor(ticks / perSecond);
  if (seconds < 0 || seconds > DAY_SECONDS) throw new Error('a time lies outside its day');
  const fraction = `${ticks - seconds * perSecond}`.padStart(digits, '0');
  const minutes = Math.floor(seconds / 60);
  return `${TWO_DIGITS[Math.floor(minutes / 60)]}:${TWO_DIGITS[minutes % 60]}:${TWO_DIGITS[seconds % 60]}.${fraction}`;
}
