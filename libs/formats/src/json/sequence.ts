import type { Cursor } from '#contracts';
import {
  LIMITS,
  type Mapper,
  CLOSE_BRACE,
  COLON,
  COMMA,
  continuesValue,
  isSpace,
  LINE_FEED,
  OPEN_BRACE,
  OPEN_BRACKET,
  area,
  scan,
  scanned,
} from '#mapping';
import { Framer, type Skipped } from './framer.js';

/** How far past a record's start or end the reader looks, to see whether it is part of a larger one. */
const LOOKAHEAD = 1024;

/**
 * Objects one after another, each on any number of lines. A bad record reaches to the next line that starts with
 * `{`. In the layout `joined`, where objects also start in the middle of a line, a `{` after a `}` ends it too.
 */
export class SequenceFramer extends Framer {
  protected state: string;
  /** While skipping: the last byte, the last one that is not white space, and whether nesting is unindented. */
  private previous = 0;
  private previousToken = 0;
  private isFlat = false;

  constructor(mapper: Mapper, from: Omit<Cursor, 'bytes'>) {
    super(mapper, from);
    this.state = from.state === 'joined' ? 'joined' : 'pretty';
  }

  protected frame(text: Buffer, last: boolean): number {
    let at = 0;
    while (at < text.length) {
      if (this.skipped) {
        at = this.skipRecord(this.skipped, text, at);
      } else if (isSpace(text[at])) {
        if (text[at++] === LINE_FEED) this.line++;
      } else {
        const next = this.frameRecord(text, at, last);
        if (next < 0) break;
        at = next;
      }
    }
    if (last && this.skipped) this.endSkipping(this.skipped, at);
    return at;
  }

  /** Gives the index to go on from, or -1 if more text is needed. */
  private frameRecord(text: Buffer, at: number, last: boolean): number {
    if (this.isLikelyCut(text.length - at)) return -1;
    const end = scan(at, this.mapper.root, false);
    const reached = end < 0 ? ~end : end;
    const tooLong = reached - at > LIMITS.recordBytes;
    let after = reached;
    while (after < reached + LOOKAHEAD && isSpace(area[after])) after++;
    if (after >= text.length && !last && !tooLong) return -1;

    // A scalar here may be a property name that lost its object, and what follows it a fragment.
    const isWhole = end > 0 && !continuesValue(area[after]) && area[after] !== COLON;
    if (isWhole && !tooLong) {
      const line = this.line + 1;
      this.line += scanned.lines;
      this.accept(this.place(this.base + at, line, text.subarray(at, end), end));
      return end;
    }
    this.startSkipping(at, tooLong ? undefined : this.syntaxProblem(text, at, end < 0 ? end : ~after));
    this.previous = this.previousToken = 0;
    this.isFlat = /^\{\r?\n"/.test(text.toString('latin1', at, Math.min(at + 4, after + 1)));
    return at;
  }

  private skipRecord(skipped: Skipped, text: Buffer, start: number): number {
    let at = start;
    for (; at < text.length; at++) {
      const byte = text[at];
      if (byte === OPEN_BRACE && this.startsRecord()) break;
      if (byte === LINE_FEED) this.line++;
      if (!isSpace(byte)) this.previousToken = byte;
      this.previous = byte;
    }
    this.skip(skipped, text.subarray(start, at));
    if (at < text.length) this.endSkipping(skipped, at);
    return at;
  }

  private startsRecord(): boolean {
    const token = this.previousToken;
    if (this.state === 'joined' && token === CLOSE_BRACE) return true;
    const isNested = this.isFlat && (token === OPEN_BRACKET || token === COMMA || token === COLON);
    return this.previous === LINE_FEED && !isNested;
  }
}
