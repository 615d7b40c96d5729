/* Rows that query tools and spreadsheets add to a table. They are rejected, so that a wrong guess shows and loses nothing. */
import { type DecimalMark, readNumber } from './csv-numbers.js';
import type { CsvRecord } from './csv-record.js';

const DASHES = /^\s*:?[-=][-=+ ]*:?\s*$/;
const ROW_COUNT = /^(\(\d+ (rows?|row\(s\))( affected)?\)|\d+ rows? selected\.?)\s*$/;
const TOTAL =
  /(^|\s)(totals?|totale|totaal|totalt|totaux|sum|summe|summa|suma|soma|somme|gesamt\p{L}*|ergebnis|razem|yhteensä|toplam|итого|всего|合计|总计|合計|総計|합계)(\s|:|$)|^all$/iu;
const MARKS: readonly DecimalMark[] = ['.', ','];
/** After this many rows without a negative number, a sum that has passed the total is taken to stay past it. */
const ROWS_TO_GIVE_UP = 10_000;

/** Whether the row is the line of dashes that sqlcmd, psql and Markdown put below a header. */
export function isRuler({ cells }: CsvRecord, header: CsvRecord, isFirst: boolean): boolean {
  const isDashes = (cell: string, index: number): boolean =>
    DASHES.test(cell) || (cell === '' && !header.cells[index]);
  if (cells.length === 0 || !cells.every(isDashes)) return false;
  const underlines = cells.every((cell, index) => cell.length === header.cells[index]?.length);
  return isFirst ? underlines || cells.some((cell) => cell.length > 1) : underlines && cells[0].length > 1;
}

/** Why a row is a query tool's decoration, if it is. */
export function decorationProblem(row: CsvRecord, header: CsvRecord, isFirst: boolean): string | undefined {
  if (row.cells.length === 1 && ROW_COUNT.test(row.text))
    return "The row is a query tool's count of rows, not data.";
  return (isFirst || row.text.startsWith('-')) && isRuler(row, header, isFirst)
    ? 'The row is a line of dashes below the header, not data.'
    : undefined;
}

/** A number as a spreadsheet shows it, with half the value of its last digit. */
function amount(cell: string, mark: DecimalMark): { value: number; rounding: number } | undefined {
  const text = cell.replace(/[\p{Sc}%]/gu, '').trim();
  const number = readNumber(/^\(.*\)$/.test(text) ? `-${text.slice(1, -1)}` : text, mark);
  if (number === undefined) return undefined;
  const decimals = /\.(\d+)$/.exec(number)?.[1].length;
  return { value: Number(number), rounding: decimals === undefined ? 0 : 0.5 / 10 ** decimals };
}

/** One column's sum under one decimal mark, against the number in the last row. */
class ColumnSum {
  private sum = 0;
  private size = 0;
  private count = 0;
  /** Rounding errors are independent, so their squares add up. */
  private variance: number;

  constructor(
    readonly index: number,
    private readonly mark: DecimalMark,
    private readonly total: { value: number; rounding: number },
  ) {
    this.variance = total.rounding ** 2;
  }

  add(cell: string): void {
    const found = amount(cell, this.mark);
    if (!found) return;
    this.sum += found.value;
    this.size += Math.abs(found.value);
    this.variance += found.rounding ** 2;
    this.count++;
  }

  private get tolerance(): number {
    return 2 * Math.sqrt(this.variance) + this.size * 1e-12;
  }

  get isPast(): boolean {
    return this.sum === this.size && (this.count === 0 || this.sum > this.total.value + this.tolerance);
  }

  /** Zeros prove nothing, as they add up to zero in any table. */
  matches(leastCount: number): boolean {
    return (
      this.count >= leastCount && this.size > 0 && Math.abs(this.sum - this.total.value) <= this.tolerance
    );
  }
}

/**
 * Whether a table's last row holds the sums of its columns. The rows above are read again only if it has a
 * label such as `Total`, or nothing but numbers after an empty first cell, so other files pay nothing.
 */
export async function isTotalRow(last: CsvRecord, above: AsyncIterable<CsvRecord[]>): Promise<boolean> {
  const { cells } = last;
  const sums = cells.flatMap((cell, index) =>
    MARKS.flatMap((mark) => {
      const total = amount(cell, mark);
      return total ? [new ColumnSum(index, mark, total)] : [];
    }),
  );
  const columns = new Set(sums.map(({ index }) => index));
  const words = cells.map((cell) => cell.trim()).filter((cell, index) => cell !== '' && !columns.has(index));
  const isLabelled = words.length > 0 && TOTAL.test(words[0]);
  if (sums.length === 0 || !(isLabelled || (words.length === 0 && cells[0].trim() === ''))) return false;

  let count = 0;
  for await (const rows of above) {
    for (const row of rows) {
      if (row.cells.length >= cells.length) for (const sum of sums) sum.add(row.cells[sum.index]);
    }
    count += rows.length;
    if (count >= ROWS_TO_GIVE_UP && sums.every((sum) => sum.isPast)) return false;
  }
  const isSum = (index: number, leastCount: number): boolean =>
    sums.some((sum) => sum.index === index && sum.matches(leastCount));
  if (!isLabelled) return [...columns].every((index) => isSum(index, 2));
  // Beside its sums, a labelled row may hold a mean or a count. Below a single row, all must be sums.
  return [...columns].some((index) => isSum(index, 2)) || [...columns].every((index) => isSum(index, 1));
}
