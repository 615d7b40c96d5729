import type { Mapping } from '#contracts';
import { formatBytes } from '#runtime';
import { AmbiguousFileError } from '../ambiguous-file-error.js';
import {
  refuseDataAsHeader,
  refuseHeaderAsData,
  refuseJsonLines,
  refuseHiddenColumns,
  refuseSecondHeader,
  refuseSkippedHeader,
  refuseStackedHeader,
} from './csv-header.js';
import { format1JoinCheck, refuseUnclearQuotes } from './csv-quotes.js';
import type { CsvRecord, Dialect, Layout } from './csv-record.js';
import { CsvScanner, isBlank } from './csv-scanner.js';
import { isValue, shapeOf } from './csv-shapes.js';

/** Every choice about a file is made from this many of its first bytes, so a resumed read makes the same. */
export const HEAD_BYTES = 256_000;
const SAMPLE_ROWS = 200;
const MAX_TITLE_ROWS = 30;
const DELIMITERS = [',', ';', '\t', '|'];

interface Reading extends Layout {
  /** Whether the header holds a name that the import needs. */
  readonly named: boolean;
  /** Another line that could be the header. */
  readonly rival?: CsvRecord;
}

/** The number of cells up to the last one that holds something. */
export function usedWidth(record: CsvRecord): number {
  return record.cells.findLastIndex((cell) => cell.trim() !== '') + 1;
}

/** The value that more than half of the list has. */
export function majority(values: readonly number[]): number | undefined {
  const middle = values.toSorted((a, b) => a - b)[values.length >> 1];
  return values.filter((value) => value === middle).length * 2 > values.length ? middle : undefined;
}

/**
 * Finds the delimiter and the header, or nothing in a file without rows.
 * @param start The whole text, or more than `HEAD_BYTES` of it.
 */
export function findLayout(
  start: Buffer,
  mapping: Mapping,
  name: string,
  wanted: string[],
): Layout | undefined {
  const cut = start.length > HEAD_BYTES;
  const head = start.subarray(0, HEAD_BYTES);
  if (mapping.headerLine === undefined && mapping.pinned?.format !== 1) refuseJsonLines(head);
  const declared = /^("?)sep=([^\r\n"])\1[,;\t|]*(?:[\r\n]|$)/i.exec(head.toString('utf8', 0, 1024))?.[2];
  const tabs = mapping.format ? mapping.format === 'tsv' : /\.tsv(\.\w+)?$/i.test(name);
  const given = mapping.delimiter ?? declared ?? (tabs ? '\t' : undefined);
  if (given !== undefined && !/^[^\r\n"\ufeff]+$/.test(given)) {
    throw new AmbiguousFileError('BadDelimiter', '--delimiter cannot be empty, a quote or a line break.');
  }

  const lowered = new Set(wanted.map((field) => field.toLowerCase()));
  const firstLine = mapping.headerLine || (declared ? 2 : 1);
  const candidates = given
    ? [given]
    : DELIMITERS.filter((delimiter) => delimiter === ',' || head.includes(delimiter));
  const fixed = Boolean(mapping.headerLine);
  const hasHeader = fixed || (mapping.headerLine === undefined && !mapping.columns);
  const read = (delimiter: string, spaced = false): Reading | undefined => {
    const dialect = { delimiter, spaced, quoted: mapping.quote !== 'none' };
    const rows = sampleRows(head, cut, dialect, firstLine, mapping);
    if (!hasHeader) return rows.length > 0 || cut ? withoutHeader(dialect, rows, mapping.columns) : undefined;
    if (rows.length === 0 || (fixed && rows[0].line !== firstLine)) return undefined;
    return { ...dialect, ...findHeader(rows, lowered, fixed) };
  };
  const readings = candidates.flatMap((delimiter) => read(delimiter) ?? []);
  // A file of nothing but `;;;` has no rows, whatever another delimiter would make of it.
  if (head.length === 0 || (readings.length < candidates.length && !cut && !fixed)) return undefined;
  if (readings.length === 0) {
    const where = fixed ? ` on line ${firstLine} (--header-line)` : '';
    throw new AmbiguousFileError(
      'NoHeader',
      `There is no header${where}. It must end within the first ${formatBytes(HEAD_BYTES)} of the file.`,
    );
  }

  let reading = chooseDelimiter(readings);
  // A space after each delimiter, in the header and the rows alike, is part of the delimiter.
  const { cells } = hasHeader ? reading.header : (reading.sample[0] ?? reading.header);
  const isSpaced = (cell: string): boolean => cell.startsWith(' ');
  const rowsAgree = majority(reading.sample.map((row) => Number(row.cells.slice(1).some(isSpaced)))) === 1;
  if (!given && rowsAgree && cells.length > 1 && cells.slice(1).every(isSpaced)) {
    reading = read(reading.delimiter, true) ?? reading;
  }
  const { header, rival } = reading;
  if (header.problem)
    throw new AmbiguousFileError(
      'BadHeader',
      `The header on line ${header.line} is broken. ${header.problem}`,
    );
  if (rival) {
    throw new AmbiguousFileError(
      'AmbiguousHeader',
      `The header could be line ${header.line} or line ${rival.line}. Name its line with --header-line.`,
    );
  }
  if (mapping.pinned?.format === 1) return reading;
  if (mapping.delimiter === undefined) refuseHiddenColumns(header, reading.sample);
  if (fixed && !mapping.columns)
    refuseSkippedHeader(sampleRows(head, cut, reading, 1, mapping)[0], header, reading.sample);
  refuseDoubts(reading, mapping);
  return reading;
}

/** Stops a file whose first rows could be read in another way, unless a flag has decided. */
function refuseDoubts(reading: Reading, { quote, headerLine, columns, pinned }: Mapping): void {
  const { header, sample, named } = reading;
  if (quote === undefined) refuseUnclearQuotes(reading);
  if (columns && sample.length > 0 && !sample.some((row) => row.problem || fitsColumns(row, columns))) {
    throw new AmbiguousFileError(
      'WrongColumns',
      `--columns names ${columns.length}, but line ${sample[0].line} has ${sample[0].cells.length} cells. Name every column, in the file's order.`,
    );
  }
  if (headerLine !== undefined) return;
  if (header.lines === 0)
    return sample.length > 1 ? refuseHeaderAsData(sample[0], sample.slice(1)) : undefined;
  refuseSecondHeader(header, sample);
  if (!named) refuseDataAsHeader(header, sample, pinned?.header);
  refuseStackedHeader(header, sample);
}

function fitsColumns(row: CsvRecord, columns: readonly string[]): boolean {
  return row.cells.length >= columns.length && usedWidth(row) <= columns.length;
}

/** Every row is data, unless the first one spells the names that were given. */
function withoutHeader(dialect: Dialect, rows: CsvRecord[], columns: string[] | undefined): Reading {
  const [first] = rows as (CsvRecord | undefined)[];
  const spelled = (cells: readonly string[]): string =>
    cells.map((cell) => cell.trim().toLowerCase()).join('\n');
  if (first && columns && spelled(first.cells) === spelled(columns))
    return { ...dialect, header: first, sample: rows.slice(1), named: true };
  const width = majority(rows.map((row) => row.cells.length)) ?? first?.cells.length ?? 1;
  const cells = columns ?? Array.from({ length: width }, (_, index) => `column${index + 1}`);
  const [offset, line] = first ? [first.offset, first.line] : [0, 1];
  const header = { offset, line, lines: 0, nextOffset: offset, nextLine: line - 1, text: '', cells };
  return { ...dialect, header, sample: rows, named: false };
}

/** The lines above the first row that are not a header in use, by kind. */
export function linesAbove(head: Buffer, layout: Layout, mapping: Mapping): Record<string, number> {
  const { header } = layout;
  const counts: Record<string, number> = mapping.columns && header.lines > 0 ? { header: header.lines } : {};
  const lines = head
    .toString('utf8', 0, header.offset)
    .split(/\r\n?|\n/)
    .slice(0, -1);
  for (const [index, line] of lines.entries()) {
    const text = line.replaceAll(layout.delimiter, '').replaceAll('"', '').trim();
    const isSeparator = index === 0 && /^sep=/i.test(text);
    const kind =
      text === '' ? 'blank' : isSeparator ? 'separator' : text.startsWith('#') ? 'comment' : 'title';
    counts[kind] = (counts[kind] ?? 0) + 1;
  }
  return counts;
}

function sampleRows(
  head: Buffer,
  cut: boolean,
  dialect: Dialect,
  firstLine: number,
  mapping: Mapping,
): CsvRecord[] {
  const check = mapping.pinned?.format === 1 ? format1JoinCheck(dialect.delimiter) : undefined;
  const scanner = new CsvScanner(dialect, check);
  scanner.push([head], !cut);
  const rows: CsvRecord[] = [];
  for (let row; rows.length < SAMPLE_ROWS && (row = scanner.next());) {
    if (row.line >= firstLine && !isBlank(row)) rows.push(row);
  }
  return rows;
}

function filledCells(record: CsvRecord): number {
  return record.cells.filter((cell) => cell.trim() !== '').length;
}

function findHeader(rows: CsvRecord[], wanted: Set<string>, fixed: boolean): Omit<Reading, keyof Dialect> {
  const isNamed = (row: CsvRecord): boolean =>
    row.cells.some((cell) => wanted.has(cell.trim().toLowerCase()));
  const below = (row: CsvRecord): CsvRecord[] => rows.slice(rows.indexOf(row) + 1);
  const at = (header: CsvRecord, rival?: CsvRecord): Omit<Reading, keyof Dialect> => {
    return { header, rival, named: isNamed(header), sample: below(header) };
  };
  const isNarrow = (row: CsvRecord): boolean => {
    const rest = below(row);
    return rest.filter((other) => usedWidth(other) > usedWidth(row)).length * 2 > rest.length;
  };
  if (fixed) return at(rows[0]);

  // A title is one cell, which a spreadsheet pads with empty ones. `,name` is a header above an index column.
  const isTitle = (row: CsvRecord): boolean =>
    (filledCells(row) === 1 && !(row.cells.length === 2 && usedWidth(row) === 2) && !isNamed(row)) ||
    (row.text.startsWith('#') && isNarrow(row));
  const top = rows.slice(0, MAX_TITLE_ROWS);
  const first = top.find((row) => !isTitle(row));
  const named = top.find((row) => isNamed(row) && !isNarrow(row));
  if (!first) return at(rows[0]);
  if (named) {
    const rival = top.slice(0, top.indexOf(named)).find((row) => filledCells(row) >= filledCells(named));
    return rival && (filledCells(named) > 1 || !isTitle(rival)) ? at(rival, named) : at(named);
  }
  if (isNamed(first) || first.problem) return at(first);
  if (isNarrow(first))
    return at(
      first,
      below(first).find((row) => !isNarrow(row)),
    );
  // In a file of one column, a value that holds the delimiter is no header.
  const isTable = below(first).filter((row) => row.cells.length > 1).length * 2 > below(first).length;
  return at(isTable ? first : rows[0]);
}

/** Prefers a header with a needed name, then one with several columns, then the one that most rows agree with. */
function chooseDelimiter(readings: Reading[]): Reading {
  const score = ({ header, sample, named, rival }: Reading): number => {
    if (header.cells.length < 2) return named ? 4 : 0;
    // Names that were given fit any delimiter, so there the rows must show that it splits them.
    if (header.lines === 0 && !sample.some((row) => row.cells.length > 1)) return 0;
    const width = (rival ?? header).cells.length;
    const agreeing = sample.filter((row) => row.cells.length >= width && usedWidth(row) <= width).length;
    return (named ? 4 : 0) + 1 + (sample.length === 0 ? 1 : agreeing / sample.length);
  };
  const [best, second] = readings.toSorted((a, b) => score(b) - score(a));
  if (second && second.header.cells.length > 1 && score(second) > 0 && score(best) - score(second) < 0.2) {
    // With a decimal comma in every row, commas make a title of the header, and a header of the first row.
    const [upper, lower] = [best, second].sort((a, b) => a.header.line - b.header.line);
    const hasNumber = ({ header }: Reading): boolean => header.cells.some((cell) => /^\d/.test(cell));
    // So does a semicolon in every row's URL, and then the rows start with a number or a date that it does not split.
    const startsRow =
      lower.header.line === upper.sample[0]?.line && isValue(shapeOf(upper.sample[0].cells[0]));
    if (
      (lower.delimiter === ',' || startsRow) &&
      upper.header.line < lower.header.line &&
      hasNumber(lower) &&
      !hasNumber(upper)
    )
      return upper;
    const [one, other] = [best, second].map(({ delimiter }) => JSON.stringify(delimiter));
    throw new AmbiguousFileError(
      'AmbiguousDelimiter',
      `The columns could be separated by ${one} or by ${other}. Name the separator with --delimiter.`,
    );
  }
  return best;
}
