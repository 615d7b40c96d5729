import { FileError } from '#runtime';
import {
  LIMITS,
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  LINE_FEED,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  scan,
  scanned,
} from '#mapping';
import { Framer, type Skipped } from './framer.js';

/** Brackets of a value that is passed over are matched to this depth, and only counted below it. */
const MATCHED_DEPTH = 1024;

/**
 * Records that lie inside a larger JSON value. A bad one is rejected if its quotes and brackets pair up. If they do
 * not, nothing shows where the next record starts, and the file fails.
 */
export abstract class ElementFramer extends Framer {
  /** What messages call the larger value. */
  protected abstract readonly subject: string;
  private readonly closers: number[] = [];
  private depth = 0;
  private inString = false;
  private inEscape = false;

  /** Sets the state to the one in which reading goes on after the element that starts now. */
  protected abstract enterElement(): void;

  /** Gives the index to go on from, or -1 if more text is needed. */
  protected frameElement(text: Buffer, at: number, last: boolean): number {
    if (this.isLikelyCut(text.length - at)) return -1;
    const end = scan(at, this.mapper.root, false);
    const reached = end < 0 ? ~end : end;
    const tooLong = reached - at > LIMITS.recordBytes;
    if (!tooLong && reached >= text.length && !(last && end > 0 && text[at] === OPEN_BRACE)) return -1;
    this.enterElement();
    if (tooLong || end < 0) {
      this.startSkipping(at, tooLong ? undefined : this.syntaxProblem(text, at, end));
      return at;
    }
    const line = this.line + 1;
    this.line += scanned.lines;
    this.accept(this.place(this.base + at, line, text.subarray(at, end), end));
    return end;
  }

  protected skipElement(skipped: Skipped, text: Buffer, start: number, closer: number): number {
    const at = this.passValue(text, start, closer);
    this.skip(skipped, text.subarray(start, at));
    if (at < text.length) this.endSkipping(skipped, at);
    return at;
  }

  /** Goes on to the comma or `closer` after a value of any length, or else to the end of the text. */
  protected passValue(text: Buffer, at: number, closer: number): number {
    for (; at < text.length; at++) {
      const byte = text[at];
      if (this.inString) {
        if (byte === LINE_FEED) throw this.broken('a string never closes');
        this.inString = this.inEscape || byte !== QUOTE;
        this.inEscape = !this.inEscape && byte === BACKSLASH;
      } else if (this.depth === 0 && (byte === COMMA || byte === closer)) {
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
    return at;
  }

  protected broken(cause: string): FileError {
    return new FileError('InvalidJson', `${this.subject} is broken on line ${this.line + 1}: ${cause}.`);
  }

  protected truncated(): FileError {
    const where = this.skipped ? `in the record on line ${this.skipped.line}` : `on line ${this.line + 1}`;
    return new FileError(
      'Truncated',
      `${this.subject} never closes: the file ends ${where}. It may be cut short.`,
    );
  }
}
