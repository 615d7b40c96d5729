import type { Cursor } from '#contracts';
import { FileError } from '#runtime';
import {
  LIMITS,
  type Mapper,
  TOO_LONG,
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  isSpace,
  LINE_FEED,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  scan,
  scanned,
} from '#mapping';
import { Framer, type Skipped, syntaxProblem } from './framer.js';

/** Outside any array, after its `[`, after an element, or after a comma. */
type State = 'array' | 'opened' | 'element' | 'comma';

/** Brackets of a bad element are matched to this depth, and only counted below it. */
const MATCHED_DEPTH = 1024;

/**
 * One JSON array of records, or several after one another. A bad element is rejected if its quotes and brackets
 * pair up. If they do not, nothing shows where the next record starts, and the file fails.
 */
export class ArrayFramer extends Framer {
  protected state: State;
  private readonly closers: number[] = [];
  private depth = 0;
  private inString = false;
  private inEscape = false;

  constructor(mapper: Mapper, from: Omit<Cursor, 'bytes'>) {
    super(mapper, from);
    this.state = from.state === 'element' ? 'element' : 'array';
  }

  protected frame(text: Buffer, last: boolean): number {
    let at = 0;
    while (at < text.length) {
      const byte = text[at];
      if (this.skipped) {
        at = this.skipElement(this.skipped, text, at);
      } else if (isSpace(byte)) {
        if (byte === LINE_FEED) this.line++;
        at++;
      } else if (this.punctuate(byte)) {
        at++;
      } else {
        const next = this.frameElement(text, at, last);
        if (next < 0) break;
        at = next;
      }
    }
    if (!last || this.state === 'array') return at;
    const where = this.skipped ? `in the record on line ${this.skipped.line}` : `on line ${this.line + 1}`;
    throw new FileError(
      'Truncated',
      `The JSON array never closes: the file ends ${where}. It may be cut short.`,
    );
  }

  /** Takes a byte between elements. Gives false if it starts an element. */
  private punctuate(byte: number): boolean {
    const { state } = this;
    if (state === 'array') {
      if (byte !== OPEN_BRACKET)
        throw this.broken('text follows its end. For JSON Lines, add --format jsonl');
      this.state = 'opened';
    } else if (byte === CLOSE_BRACKET) {
      this.state = 'array';
    } else if (state === 'element') {
      if (byte !== COMMA) throw this.broken('a comma is missing after a record');
      this.state = 'comma';
    } else {
      return false;
    }
    return true;
  }

  /** Gives the index to go on from, or -1 if more text is needed. */
  private frameElement(text: Buffer, at: number, last: boolean): number {
    if (this.isLikelyCut(text.length - at)) return -1;
    const end = scan(at, this.mapper.root, false);
    const reached = end < 0 ? ~end : end;
    const tooLong = reached - at > LIMITS.recordBytes;
    if (!tooLong && reached >= text.length && !(last && end > 0 && text[at] === OPEN_BRACE)) return -1;
    this.state = 'element';
    if (tooLong || end < 0) {
      this.startSkipping(at, tooLong ? TOO_LONG : syntaxProblem(text, at, end));
      return at;
    }
    const line = this.line + 1;
    this.line += scanned.lines;
    this.accept(this.place(this.base + at, line, text.subarray(at, end), end));
    return end;
  }

  private skipElement(skipped: Skipped, text: Buffer, start: number): number {
    let at = start;
    for (; at < text.length; at++) {
      const byte = text[at];
      if (this.inString) {
        if (byte === LINE_FEED) throw this.broken('a string never closes');
        this.inString = this.inEscape || byte !== QUOTE;
        this.inEscape = !this.inEscape && byte === BACKSLASH;
      } else if (this.depth === 0 && (byte === COMMA || byte === CLOSE_BRACKET)) {
        break;
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        if (this.depth < MATCHED_DEPTH) this.closers.push(byte === OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET);
        this.depth++;
      } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
        if (--this.depth < MATCHED_DEPTH && this.closers.pop() !== byte)
          throw this.broken('brackets do not match');
      } else if (byte === QUOTE) {
        this.inString = true;
      } else if (byte === LINE_FEED) {
        this.line++;
      }
    }
    this.skip(skipped, text.subarray(start, at));
    if (at < text.length) this.endSkipping(skipped, at);
    return at;
  }

  private broken(cause: string): FileError {
    return new FileError('InvalidJson', `The JSON array is broken on line ${this.line + 1}: ${cause}.`);
  }
}
