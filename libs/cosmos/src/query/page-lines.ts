/** A page of documents as JSON Lines. */
export interface PageLines {
  bytes: Buffer;
  documents: number;
}

export const NO_LINES: PageLines = { bytes: Buffer.alloc(0), documents: 0 };

/** Only the container's `_rid` and a count can come before the documents. */
const OPENING_BYTES = 1024;

const [QUOTE, BACKSLASH, COMMA, SPACE, LINE_FEED] = [0x22, 0x5c, 0x2c, 0x20, 0x0a];
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

/**
 * Turns the reply to a query for whole documents into JSON Lines, in place. Nothing is decoded or copied: the commas
 * between documents become line ends, and white space that could end a line becomes spaces.
 */
export function linesOf(page: Buffer): PageLines {
  const opening = /"Documents"\s*:\s*\[/.exec(page.toString('latin1', 0, OPENING_BYTES));
  if (!opening) throw new Error('A page of query results holds no list of documents.');
  const start = opening.index + opening[0].length;
  const { length } = page;
  let documents = 0;
  let depth = 0;
  for (let at = start; at < length; at++) {
    const byte = page[at];
    if (byte === QUOTE) {
      for (at++; at < length && page[at] !== QUOTE; at++) if (page[at] === BACKSLASH) at++;
    } else if (byte === COMMA) {
      if (depth === 0) page[at] = LINE_FEED;
    } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      if (depth++ === 0) documents++;
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
      if (depth-- > 0) continue;
      page[at] = LINE_FEED;
      return documents === 0 ? NO_LINES : { bytes: page.subarray(start, at + 1), documents };
    } else if (byte < SPACE) page[at] = SPACE;
  }
  throw new Error('A page of query results ends too soon.');
}
