import type { Cursor } from '#contracts';
import {
  LIMITS,
  type Mapper,
  tooLong,
  continuesValue,
  isSpace,
  LINE_FEED,
  OPEN_BRACE,
  area,
  scan,
} from '#mapping';
import { Framer } from './framer.js';

const FRAGMENT = 'The line is part of a record that spans lines. Read such a file with --format json.';
const SEVERAL = 'The line holds more than one record. Read such a file with --format json.';
/** How far past an indented line the reader looks for the rest of a larger record. */
const LOOKAHEAD = 1024;

function skipBlanks(at: number): number {
  while (area[at] !== LINE_FEED && isSpace(area[at])) at++;
  return at;
}

/** JSON Lines. Each line stands alone, so reading can start at any line, and a bad one harms no other. */
export class LinesFramer extends Framer {
  protected state = 'lines';

  /**
   * @param end Lines that start here or later are left to the next range.
   * @param inLine Whether the text starts in a line that belongs to the range before.
   */
  constructor(
    mapper: Mapper,
    from: Pick<Cursor, 'offset' | 'line'>,
    private readonly end = Infinity,
    private inLine = false,
  ) {
    super(mapper, from);
  }

  protected frame(text: Buffer, last: boolean): number {
    let at = this.inLine || this.skipped ? this.finishLine(text, last) : 0;
    const whole = last ? text.length : text.lastIndexOf(LINE_FEED) + 1;
    const stop = Math.min(whole, this.end - this.base);
    while (at < stop) {
      const next = this.frameLine(text, at, last);
      if (next === at) return at;
      at = next;
    }
    if (this.skipped) return at;
    this.done = this.base + at >= this.end;
    if (this.done || text.length - at <= LIMITS.recordBytes) return at;
    this.startSkipping(at);
    this.skip(this.skipped!, text.subarray(at));
    return text.length;
  }

  private finishLine(text: Buffer, last: boolean): number {
    const feed = text.indexOf(LINE_FEED);
    const next = feed < 0 ? text.length : feed + 1;
    if (this.skipped) {
      this.skip(this.skipped, text.subarray(0, next));
      if (feed >= 0) this.line++;
      if (feed >= 0 || last) this.endSkipping(this.skipped, next);
    }
    this.inLine &&= feed < 0;
    return next;
  }

  /** Gives the start of the next line, or `at` if more text is needed. */
  private frameLine(text: Buffer, at: number, last: boolean): number {
    const end = area[at] === OPEN_BRACE ? scan(at, this.mapper.root, true) : -1;
    const feed = end < 0 ? at : skipBlanks(end);
    if (end < 0 || area[feed] !== LINE_FEED || feed - at > LIMITS.recordBytes)
      return this.frameOddLine(text, at, last);
    this.accept(this.place(this.base + at, ++this.line, text.subarray(at, end), feed + 1));
    return feed + 1;
  }

  /** A line that is blank, indented, bad or the last. */
  private frameOddLine(text: Buffer, at: number, last: boolean): number {
    const feed = text.indexOf(LINE_FEED, at);
    const next = feed < 0 ? text.length : feed + 1;
    let stop = feed < 0 ? text.length : feed;
    const isTooLong = stop - at > LIMITS.recordBytes;
    // Files that were joined end to end keep their byte-order marks.
    const hasMark = text[at] === 0xef && text[at + 1] === 0xbb && text[at + 2] === 0xbf;
    const start = skipBlanks(hasMark ? at + 3 : at);
    while (stop > start && isSpace(text[stop - 1])) stop--;

    let isFragment = false;
    if (start < stop && isSpace(text[at]) && !isTooLong) {
      let after = next;
      while (after < next + LOOKAHEAD && isSpace(area[after])) after++;
      if (after === text.length && !last) return at;
      isFragment = continuesValue(area[after]);
    }

    const line = this.line + 1;
    if (feed >= 0) this.line++;
    if (isTooLong)
      this.reject(this.place(this.base + at, line, text.subarray(at, next), next), tooLong(next - at));
    if (isTooLong || start >= stop) return next;
    const place = this.place(this.base + at, line, text.subarray(start, stop), next);
    const end = scan(start, this.mapper.root, true);
    if (end > 0 && area[skipBlanks(end)] === OPEN_BRACE) this.reject(place, SEVERAL);
    else if (end !== stop)
      this.reject(place, this.syntaxProblem(text, start, end < 0 ? end : ~skipBlanks(end)));
    else if (isFragment) this.reject(place, FRAGMENT);
    else this.accept(place);
    return next;
  }
}
