/** The digits of a JSON number, without sign, exponent or the zeros around them. */
function significantDigits(text: string): string {
  const digits = text.replace(/[eE].*|[-.]/g, '');
  let start = 0;
  let end = digits.length;
  while (digits[start] === '0') start++;
  while (end > start && digits[end - 1] === '0') end--;
  return digits.slice(start, end);
}

/** The most digits that `toPrecision` gives, and how many of them its rounding leaves alone. */
const PRECISION = { most: 100, exact: 80 };

/**
 * Whether a JSON number is a double as programs print one: in its shortest form, or to any number of digits.
 * @param isExact Whether a fraction's every digit counts, so that it must read back as it is.
 */
export function fitsDouble(text: string, isExact = false): boolean {
  const value = Number(text);
  if (!Number.isFinite(value)) return false;
  const shortest = String(value);
  if (shortest === text) return true;
  const digits = significantDigits(text);
  if (digits === significantDigits(shortest)) return true;
  if (value === 0 || (isExact && text.includes('.'))) return false;
  // Java and Grisu print up to 17 digits that read back right, but whose last is not always the nearest.
  if (digits.length <= 17 && /e/i.test(text)) return true;
  const printed = (length: number): string => significantDigits(value.toPrecision(length));
  if (digits.length > PRECISION.most)
    return printed(PRECISION.most).startsWith(digits.slice(0, PRECISION.exact));
  // C rounds a tie to the even digit, and `toPrecision` rounds it up.
  return (
    digits === printed(digits.length) || (text.includes('.') && `${digits}5` === printed(PRECISION.most))
  );
}

/** Whether a JSON number is written as an integer of 64 bits, which Cosmos DB stores with all its digits. */
export function fitsInt64(text: string): boolean {
  if (!/^-?\d{1,19}$/.test(text)) return false;
  const value = BigInt(text);
  return BigInt.asIntN(64, value) === value;
}
