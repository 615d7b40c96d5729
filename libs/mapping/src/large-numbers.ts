import { printable, shellWord } from '#runtime';
import type { Field, Path } from './json/field.js';
import { area, scanned, type Span } from './json/scanner.js';
import { isSame, overlap, showPath } from './paths.js';
import { beforeRenames, type Plan } from './plan.js';
import { RecordError } from './record-error.js';

const QUOTE_MARK = Buffer.from('"');
const MARKER = '\0large number';

/** The record scanned last, with each of these values turned into a string of the same text. */
export function quoteSpans(root: Field, spans: readonly Span[]): Buffer {
  const edges = [root.start, ...spans.flat(), root.end];
  const parts = edges.slice(1).flatMap((end, index) => [QUOTE_MARK, area.subarray(edges[index], end)]);
  return Buffer.concat(parts.slice(1));
}

/** Where the marker lies, unless that is inside an array, which no flag can name. */
function markerPath(value: unknown): Path | undefined {
  if (value === MARKER) return [];
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return undefined;
  for (const [name, member] of Object.entries(value)) {
    const below = markerPath(member);
    if (below) return [name, ...below];
  }
  return undefined;
}

/** The field that holds the first large number, if `--types` could be given for it. */
function fieldOf(root: Field, plan: Plan): Path | undefined {
  const [[start, end]] = scanned.largeNumbers;
  const marked = [area.toString('utf8', root.start, start), area.toString('utf8', end, root.end)];
  const path = markerPath(JSON.parse(marked.join(JSON.stringify(MARKER))));
  if (!path || path.some((name) => name === '' || name.length > 100)) return undefined;
  const own = beforeRenames(path, plan);
  return plan.types.some(([typed]) => overlap(typed, own) && !isSame(typed, own)) ? undefined : path;
}

/** Why the record scanned last, which holds a number that Cosmos DB would round, is rejected. */
export function largeNumberError(root: Field, plan: Plan, hidesText: boolean): RecordError {
  const path = hidesText ? undefined : fieldOf(root, plan);
  const where = path ? `'${showPath(path)}'` : 'The record';
  const byType = path ? `--types ${shellWord(`${showPath(path)}:string`)} or ` : '';
  return new RecordError(
    printable(
      `${where} holds a number with more digits than Cosmos DB can store. Keep them as text with ` +
        `${byType}--large-numbers text, or add --large-numbers round.`,
    ),
    'large-number',
  );
}
