import {
  LIMITS,
  continuesValue,
  isSpace,
  LINE_FEED,
  OPEN_BRACE,
  OPEN_BRACKET,
  area,
  load,
  scan,
  scanned,
} from '#mapping';

/** How records lie in JSON text: one on a line, in an array, over several lines, or several on a line. */
export type Layout = 'lines' | 'array' | 'pretty' | 'joined';

/** This many objects, each alone on its line and with nothing else among them, settle the matter. */
const ENOUGH_LINES = 4;

function skipSpace(at: number): number {
  while (isSpace(area[at])) at++;
  return at;
}

/** Counts the whole objects of the text by how they lie, passing over anything else. */
function survey(head: Buffer, at: number): Record<'lines' | 'pretty' | 'joined' | 'fragments', number> {
  const found = { lines: 0, pretty: 0, joined: 0, fragments: 0 };
  let lineStart = 0;
  let joint = 0;
  for (let values = 1; at < head.length; values++) {
    const end = scan(at, undefined, false);
    const next = end < 0 ? at : skipSpace(end);
    if (end > 0 && head[at] === OPEN_BRACE) {
      const endsLine = next === head.length || head.subarray(end, next).includes(LINE_FEED);
      const isIndented = next < head.length && head[next - 1] !== LINE_FEED;
      if (continuesValue(area[next])) found.fragments++;
      else if (endsLine && scanned.lines === 0) found.lines++;
      else if (isIndented && area[next] === OPEN_BRACE) found.joined++;
      else if (endsLine) found.pretty++;
      if (found.lines === ENOUGH_LINES && values === ENOUGH_LINES) break;
    }
    const from = Math.max(at, end);
    if (lineStart <= from) lineStart = head.indexOf('\n{', from) + 1 || head.length;
    if (joint <= from) joint = head.indexOf('}{"', from) + 1 || head.length;
    at = end > 0 && area[next] === OPEN_BRACE ? next : Math.min(lineStart, joint);
  }
  return found;
}

/**
 * Tells the layout from the start of a file's text.
 *
 * @param isWhole Whether the head is all there is.
 * @param favourLines Whether the file's name promises JSON Lines.
 * @returns `longer` if a longer head would tell, and `other` if the text is not JSON.
 */
export function detectLayout(
  head: Buffer,
  isWhole: boolean,
  favourLines: boolean,
): Layout | 'longer' | 'other' {
  load(head);
  const canGrow = !isWhole && head.length < LIMITS.recordBytes;
  const start = skipSpace(0);
  if (start === head.length) return canGrow ? 'longer' : 'lines';
  const end = scan(start, undefined, false);
  const isOpen = ~end >= head.length;
  const isArray = head[start] === OPEN_BRACKET && !(end > 0 && continuesValue(area[skipSpace(end)]));
  if (isArray && isOpen && !favourLines) return 'array';
  const hasOneLine = !head.includes(LINE_FEED, start);
  if (canGrow && (end < 0 ? isOpen || hasOneLine : skipSpace(end) === head.length)) return 'longer';

  const firstLine = head
    .toString('latin1', start, start + 256)
    .split('\n')[0]
    .trim();
  const { lines, pretty, joined, fragments } = survey(head, start);
  if (isArray) return lines > fragments ? 'lines' : 'array';
  if (pretty + joined > 0 && !(favourLines && lines > pretty + joined))
    return joined > 0 ? 'joined' : 'pretty';
  if (firstLine === '{' && lines <= fragments + (isOpen ? 1 : 0)) return 'pretty';
  const startsWithScalar = end > 0 && head.toString('latin1', start, end) === firstLine;
  if (lines > 0 || startsWithScalar) return 'lines';
  if (head[start] !== OPEN_BRACE) return 'other';
  // The first record is broken. Whether the next one lies on one line may show further on.
  return canGrow
    ? 'longer'
    : /^[^\n]*\n\s+"/.test(head.toString('latin1', start, start + 4096))
      ? 'pretty'
      : 'lines';
}
