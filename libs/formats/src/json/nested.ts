import { isUtf8 } from 'node:buffer';
import type { Cursor } from '#contracts';
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  Field,
  isPresent,
  isSpace,
  LIMITS,
  LINE_FEED,
  type Mapper,
  OPEN_BRACE,
  OPEN_BRACKET,
  type Parsed,
  type Path,
  type Placed,
  QUOTE,
  scan,
  scanRecord,
  showPath,
} from '#mapping';
import { notUtf8 } from '../text/utf8.js';
import { ElementFramer } from './elements.js';
import type { Skipped } from './framer.js';

/** A cursor's state is this, and then the brackets that are open. */
export const NESTED = 'nested:';
export const EVERY_MEMBER = '*';

const anyRecord = new Field();
const ownId = anyRecord.watch(['id']);

/** What comes next. `other` is the value of a member that is off the path, and `more` a comma or a closing bracket. */
type Expected = 'value' | 'name' | 'colon' | 'other' | 'more';

/**
 * The records at a path inside JSON values of any size, for `--records-at`. Arrays on the way are entered. At the
 * path's end an array holds records, and an object is one. Everything off the path is passed over.
 */
export class NestedFramer extends ElementFramer {
  protected state: string;
  protected readonly subject = 'The JSON value';
  private expected: Expected;
  /** How many objects are open, which is how many names of the path are taken. */
  private level: number;
  /** The name of the member that is being read, as JSON. */
  private name = '';
  /** The open object that has not shown the path's next name yet, and where its text goes on in this chunk. */
  private lacking: Skipped | undefined;
  private lackingFrom = 0;

  constructor(
    mapper: Mapper,
    from: Omit<Cursor, 'bytes'>,
    private readonly path: Path,
  ) {
    super(mapper, from);
    this.state = from.state ?? NESTED;
    this.level = this.state.split('{').length - 1;
    this.expected = this.state === NESTED ? 'value' : 'more';
  }

  /** The bracket that closes the innermost open value, or 0 outside any. */
  private get closer(): number {
    const open = this.state.charCodeAt(this.state.length - 1);
    return open === OPEN_BRACE ? CLOSE_BRACE : open === OPEN_BRACKET ? CLOSE_BRACKET : 0;
  }

  protected frame(text: Buffer, last: boolean): number {
    let at = 0;
    this.lackingFrom = 0;
    while (at < text.length) {
      if (this.skipped) {
        at = this.skipElement(this.skipped, text, at, this.closer);
      } else if (this.expected === 'other') {
        at = this.passValue(text, at, CLOSE_BRACE);
        if (at < text.length) this.expected = 'more';
      } else if (isSpace(text[at])) {
        if (text[at++] === LINE_FEED) this.line++;
      } else {
        const next = this.step(text, at, last);
        if (next < 0) break;
        at = next;
      }
    }
    if (this.lacking) this.skip(this.lacking, text.subarray(this.lackingFrom, at));
    if (last && this.state !== NESTED) throw this.truncated();
    return at;
  }

  protected enterElement(): void {
    this.expected = 'more';
  }

  /** In an object keyed by id, the member's name is the id of a record that has none. */
  protected override map(place: Placed): Parsed {
    if (this.closer !== CLOSE_BRACE || this.path.at(-1) !== EVERY_MEMBER) return super.map(place);
    const { raw } = place;
    scanRecord(raw, anyRecord);
    if (isPresent(ownId)) return this.mapper.map(place, false);
    const start = Buffer.from(`{"id":${this.name}${raw.includes(QUOTE) ? ',' : ''}`);
    return this.mapper.map({ ...place, raw: Buffer.concat([start, raw.subarray(1)]) }, false);
  }

  /** Gives the index to go on from, or -1 if more text is needed. */
  private step(text: Buffer, at: number, last: boolean): number {
    const { expected, closer } = this;
    const byte = text[at];
    const mayClose = closer === CLOSE_BRACKET || expected === 'name' || expected === 'more';
    if (byte === closer && mayClose) return this.close(text, at);
    if (expected === 'value') return this.enterValue(text, at, last);
    if (expected === 'name') return this.readName(text, at);
    if (expected === 'colon') {
      if (byte !== COLON) throw this.broken('a colon is missing after a name');
      const wanted = this.path[this.level - 1];
      const isOnPath = wanted === EVERY_MEMBER || wanted === JSON.parse(this.name);
      if (isOnPath) this.lacking = undefined;
      this.expected = isOnPath ? 'value' : 'other';
    } else {
      if (byte !== COMMA) throw this.broken('a comma is missing after a value');
      this.expected = closer === CLOSE_BRACE ? 'name' : 'value';
    }
    return at + 1;
  }

  private enterValue(text: Buffer, at: number, last: boolean): number {
    const { level, path, closer } = this;
    const byte = text[at];
    const isAtEnd = level === path.length;
    const opens =
      byte === OPEN_BRACE ? !isAtEnd : byte === OPEN_BRACKET && !(isAtEnd && closer === CLOSE_BRACKET);
    if (!opens && closer === 0) throw this.broken('this text is no object or array');
    if (!opens) return this.frameElement(text, at, last);
    if (this.state.length > NESTED.length + LIMITS.depth) throw this.broken('it is nested too deeply');
    this.state += String.fromCharCode(byte);
    if (byte === OPEN_BRACKET) return at + 1;
    this.expected = 'name';
    if (path[this.level++] !== EVERY_MEMBER) {
      const problem = `The value has no '${showPath(path.slice(0, this.level))}', where --records-at says the records are.`;
      this.lacking = { offset: this.base + at, line: this.line + 1, problem, parts: [], length: 0 };
      this.lackingFrom = at;
    }
    return at + 1;
  }

  private readName(text: Buffer, at: number): number {
    const end = text[at] === QUOTE ? scan(at, undefined, false) : ~at;
    const reached = end < 0 ? ~end : end;
    if (reached - at > LIMITS.documentBytes) throw this.broken('a name is too long');
    if (end < 0 && reached >= text.length) return -1;
    if (end < 0) throw this.broken('a name in double quotes is missing');
    if (!isUtf8(text.subarray(at, end))) throw notUtf8(this.base + at);
    this.name = text.toString('utf8', at, end);
    this.expected = 'colon';
    return end;
  }

  private close(text: Buffer, at: number): number {
    const { lacking } = this;
    if (text[at] === CLOSE_BRACE) this.level--;
    this.state = this.state.slice(0, -1);
    this.expected = this.state === NESTED ? 'value' : 'more';
    if (lacking) {
      this.lacking = undefined;
      this.skip(lacking, text.subarray(this.lackingFrom, at + 1));
      this.endSkipping(lacking, at + 1, 'no-records');
    }
    return at + 1;
  }
}
