import type { CsvRecord } from './csv-record.js';

/** What a cell holds, as far as its text shows. A `word` is anything that could be a column's name. */
export type Shape = 'empty' | 'word' | keyof typeof SHAPES;

const SHAPES = {
  date: /^(\d{4}[-/.]\d\d?([-/.]\d\d?)?|\d\d?[-/.]\w{1,3}[-/.]\d{2,4}|\d\d?:\d\d)([T :].*)?$/,
  number: /^[-+\u2212(]?[$€£]?[.,]?\d[\d.,' \u00a0\u202f]*(e[-+]?\d+)? ?[%$€£)]?$/i,
  boolean: /^(true|false)$/i,
  hex: /^\{?[\da-f][\da-f-]{15,}\}?$/i,
  address: /^(https?:\/\/\S+|[^\s@]+@[^\s@.]+\.[^\s@]+)$/i,
};
const NULL_WORDS = /^(|null|none|nil|nan?|nat|n\/a|#n\/a|<na>|\\n|-|\?|\0)$/i;
const LONGEST_SHAPE = 300;

export function shapeOf(cell = ''): Shape {
  const text = cell.trim();
  if (text.length > LONGEST_SHAPE) return 'word';
  if (NULL_WORDS.test(text)) return 'empty';
  // `1234.5` fits the pattern of a year and month too.
  if (/^\d+\.\d+$/.test(text)) return 'number';
  const shapes = Object.keys(SHAPES) as (keyof typeof SHAPES)[];
  return shapes.find((shape) => SHAPES[shape].test(text)) ?? 'word';
}

export function isValue(shape: Shape): boolean {
  return shape !== 'empty' && shape !== 'word';
}

/** For each column, the shape that all its values have, unless they are words or differ. */
export function columnShapes(rows: readonly CsvRecord[], width: number): (Shape | undefined)[] {
  return Array.from({ length: width }, (_, index) => {
    let shared: Shape | undefined;
    for (const { cells } of rows) {
      const shape = shapeOf(cells[index]);
      if (shape === 'empty') continue;
      if (shape === 'word' || shape !== (shared ??= shape)) return undefined;
    }
    return shared;
  });
}
