import type { Cursor } from '#contracts';
import { type Mapper, CLOSE_BRACKET, COMMA, isSpace, LINE_FEED, OPEN_BRACKET } from '#mapping';
import { ElementFramer } from './elements.js';

/** Outside any array, after its `[`, after an element, or after a comma. */
type State = 'array' | 'opened' | 'element' | 'comma';

/** One JSON array of records, or several after one another. */
export class ArrayFramer extends ElementFramer {
  protected state: State;
  protected readonly subject = 'The JSON array';

  constructor(mapper: Mapper, from: Omit<Cursor, 'bytes'>) {
    super(mapper, from);
    this.state = from.state === 'element' ? 'element' : 'array';
  }

  protected frame(text: Buffer, last: boolean): number {
    let at = 0;
    while (at < text.length) {
      const byte = text[at];
      if (this.skipped) {
        at = this.skipElement(this.skipped, text, at, CLOSE_BRACKET);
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
    throw this.truncated();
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

  protected enterElement(): void {
    this.state = 'element';
  }
}
