import type { Setting } from './setting.js';
import * as is from './values.js';

/** How a CSV file is laid out. */
// prettier-ignore
export const CSV_SETTINGS = {
  delimiter: { value: 'CHARACTER', parse: (value: string) => (/^(tab|\\t)$/.test(value) ? '\t' : value), help: 'CSV: what separates the columns, where the file does not make it plain; tab for a tab.' },
  headerLine: { value: 'N', parse: is.integer(1), help: 'CSV: the line that holds the header, where the file does not make it plain.' },
  decimal: { value: 'MARK', parse: is.oneOf('.', ','), help: 'CSV: the decimal mark of number columns, where the file does not make it plain.' },
} as const satisfies Record<string, Setting>;
