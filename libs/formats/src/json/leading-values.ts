import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  isSpace,
  load,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  scan,
} from '#mapping';

const MOST_VALUES = 8;

export interface LeadingValues {
  /** The first whole objects, at the top level or in an array there. */
  readonly whole: Buffer[];
  /** The start of the object after them, if the text ends in it. */
  readonly cut?: Buffer;
  /** Whether the text is one object, or the start of one, and nothing else. */
  readonly isSole: boolean;
}

export function leadingValues(text: Buffer): LeadingValues {
  load(text);
  const whole: Buffer[] = [];
  let cut: Buffer | undefined;
  let inArray = false;
  for (let at = 0; whole.length < MOST_VALUES;) {
    for (; isSpace(text[at]) || text[at] === COMMA || text[at] === OPEN_BRACKET; at++)
      inArray ||= text[at] === OPEN_BRACKET;
    const end = text[at] === OPEN_BRACE ? scan(at, undefined, false) : undefined;
    if (end === undefined) break;
    if (~end >= text.length) cut = text.subarray(at);
    if (end < 0) break;
    whole.push(text.subarray(at, (at = end)));
  }
  return { whole, cut, isSole: !inArray && whole.length + (cut ? 1 : 0) === 1 };
}

/** Makes valid JSON of the start of an object, by closing it after its last whole value. */
export function closed(start: Buffer): Buffer {
  let closers = '';
  let end = 0;
  let closersAtEnd = '';
  for (let at = 0; at < start.length; at++) {
    const byte = start[at];
    if (byte === QUOTE) {
      for (at++; at < start.length && start[at] !== QUOTE; at++) if (start[at] === BACKSLASH) at++;
    } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
      closers = closers.slice(1);
    } else if (byte === COMMA || byte === OPEN_BRACE || byte === OPEN_BRACKET) {
      if (byte !== COMMA) closers = (byte === OPEN_BRACE ? '}' : ']') + closers;
      end = byte === COMMA ? at : at + 1;
      closersAtEnd = closers;
    }
  }
  return Buffer.concat([start.subarray(0, end), Buffer.from(closersAtEnd)]);
}
