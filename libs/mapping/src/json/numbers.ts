/** The digits of a JSON number, without sign, exponent or the zeros around them. */
function significantDigits(text: string): string {
  const digits = text.replace(/[eE].*|[-.]/g, '');
  let start = 0;
  let end = digits.length;
  while (digits[start] === '0') start++;
  while (end > start && digits[end - 1] === '0') end--;
  return digits.slice(start, end);
}

/** Whether a JSON number is a double as programs print one: in its shortest form, or with up to 17 digits. */
export function fitsDouble(text: string): boolean {
  const value = Number(text);
  if (!Number.isFinite(value)) return false;
  const shortest = String(value);
  if (shortest === text) return true;
  const digits = significantDigits(text);
  if (digits === significantDigits(shortest)) return true;
  return digits.length <= 17 && digits === significantDigits(value.toPrecision(digits.length));
}
