import { printLine } from '#platform/process';
import { printable } from '#runtime';

export { printJson, printLine } from '#platform/process';

/** Columns padded to their widest cell. */
export function printTable(rows: string[][], indent = ''): void {
  const cells = rows.map((row) => row.map(printable));
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0),
  );
  for (const row of cells) {
    printLine(
      indent +
        row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join('  ')
          .trimEnd(),
    );
  }
}
