export type DecimalMark = '.' | ',';

const PLAIN = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
const SPELLINGS = { '.': spelling('\\.', ','), ',': spelling(',', '\\.') };

/** Thousands come in threes, or in twos above the first three as in India, with one separator throughout. */
function spelling(mark: string, separator: string): RegExp {
  const grouped = `[1-9]\\d{0,2}([${separator} '\u2019\u00a0\u202f])(?:(?:\\d{3}\\3)*|(?:\\d{2}\\3)+)\\d{3}`;
  return new RegExp(`^([-+\u2212]?)(?=${mark}?\\d)(\\d*|${grouped})(?:${mark}(\\d*))?([eE][-+]?\\d+)?$`);
}

/** The text as a JSON number with the same digits, if it is a number under this decimal mark. */
export function readNumber(text: string, mark: DecimalMark): string | undefined {
  if (mark === '.' && PLAIN.test(text)) return text;
  const match = SPELLINGS[mark].exec(text);
  if (!match) return undefined;
  const [, sign, whole, , fraction, exponent = ''] = match;
  const digits = whole.replace(/\D/g, '').replace(/^0+/, '') || '0';
  return `${sign === '' || sign === '+' ? '' : '-'}${digits}${fraction ? `.${fraction}` : ''}${exponent}`;
}

/** Whether the text is one number under a decimal point and another under a decimal comma, as `1,234` is. */
export function isAmbiguous(text: string): boolean {
  return /^[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}$/.test(text);
}

/** The decimal marks that these texts prove: `12,5` and `1.234.567` can be read in only one way. */
export function provenMarks(texts: readonly string[]): DecimalMark[] {
  const proves = (mark: DecimalMark, other: DecimalMark): boolean =>
    texts.some((text) => readNumber(text, mark) !== undefined && readNumber(text, other) === undefined);
  return [...(proves('.', ',') ? ['.' as const] : []), ...(proves(',', '.') ? [',' as const] : [])];
}
