import { isUtf8 } from 'node:buffer';
import type { Cursor } from '#contracts';
import {
  BATCH_BYTES,
  LIMITS,
  badRecord,
  type Mapper,
  TOO_DEEP,
  tooLong,
  type RejectKind,
  type Parsed,
  type Placed,
  OPEN_BRACE,
  load,
  scanned,
} from '#mapping';
import { notUtf8, wholeCharacters } from '../text/utf8.js';

/** A bad record whose end is still being sought. */
export interface Skipped {
  readonly offset: number;
  readonly line: number;
  /** Nothing where its length is the problem. */
  readonly problem: string | undefined;
  readonly parts: Buffer[];
  length: number;
}

const NOT_JSON = 'Not valid JSON';
const SHELL_CALL =
  /[\w"']\s*:\s*(new )?(ObjectId|(ISO)?Date|Number(Long|Int|Decimal)|Long|Decimal128|BinData|UUID|Timestamp)\(/;
const SHELL_SYNTAX =
  `${NOT_JSON}: this is the syntax of the MongoDB shell. ` +
  'Export the collection with mongoexport, and read that with --format mongo.';

/**
 * Cuts JSON text into records. This part joins chunks, and gives the same records wherever they are cut;
 * a subclass knows one layout.
 */
export abstract class Framer {
  /** Whether no more text is wanted. */
  done = false;
  /** Bytes of the stored file that each byte of text stands for. */
  storedPerByte = 1;
  /** Where the text being framed starts in the file's text. */
  protected base: number;
  /** Line ends passed. */
  protected line: number;
  protected abstract state: string;
  protected skipped: Skipped | undefined;
  private records: Parsed[] = [];
  private isUtf8 = true;
  /** The start of a record that a chunk cut, and the length at which to try it again. */
  private held: Buffer[] = [];
  private heldBytes = 0;
  private retryBytes = 0;
  /** The length of the last record, as a guess at the next one's. */
  private lastLength = 0;
  private isFinishing = false;

  constructor(
    protected readonly mapper: Mapper,
    from: Pick<Cursor, 'offset' | 'line'>,
  ) {
    this.base = from.offset;
    this.line = from.line;
  }

  /**
   * Frames the records that the loaded text holds, and gives the number of bytes that it is done with.
   * It must leave no more than `LIMITS.recordBytes` and a little, and nothing if the text is the `last`.
   */
  protected abstract frame(text: Buffer, last: boolean): number;

  /** Takes the next chunk, of at most `BATCH_BYTES`. Only a record that is cut is copied. */
  push(chunk: Buffer): void {
    let at = 0;
    while (this.heldBytes > 0) {
      const part = chunk.subarray(at, at + this.retryBytes - this.heldBytes);
      at += part.length;
      this.held.push(part);
      this.heldBytes += part.length;
      if (this.heldBytes < this.retryBytes) return;
      this.consume(Buffer.concat(this.held), false);
      if (this.heldBytes > at) continue;
      at -= this.heldBytes;
      this.heldBytes = 0;
    }
    this.consume(chunk.subarray(at), false);
  }

  /** Frames what is held back, once no more text comes. With `last`, that is because the file has ended. */
  finish(last: boolean): void {
    this.isFinishing = true;
    this.consume(Buffer.concat(this.held), last);
  }

  /** The records framed since the last call. */
  take(): Parsed[] {
    const { records } = this;
    this.records = [];
    return records;
  }

  position(): Omit<Cursor, 'bytes'> {
    return { offset: this.base, line: this.line, state: this.state };
  }

  private consume(text: Buffer, last: boolean): void {
    let used = 0;
    if (!this.done) {
      load(text);
      this.isUtf8 = isUtf8(wholeCharacters(text));
      used = this.frame(text, last);
      this.base += used;
    }
    const left = this.done ? 0 : text.length - used;
    this.held = left === 0 ? [] : [text.subarray(used)];
    this.heldBytes = left;
    // Doubling keeps the work linear for a record that spans many chunks.
    const guess = Math.max(2 * left, left + this.lastLength) + 256;
    this.retryBytes = Math.max(left + 256, Math.min(guess, LIMITS.recordBytes + 256));
  }

  /** Whether a record that has this many bytes left to it had better wait for more than be scanned twice. */
  protected isLikelyCut(bytes: number): boolean {
    return bytes < this.lastLength && !this.isFinishing;
  }

  /** Places a record whose line ends have been counted, and after which reading goes on at `next`. */
  protected place(offset: number, line: number, raw: Buffer, next: number): Placed {
    const nextOffset = this.base + next;
    const nextBytes = Math.round(nextOffset * this.storedPerByte);
    return { offset, line, raw, nextOffset, nextLine: this.line, nextBytes, nextState: this.state };
  }

  /** Emits the valid value that was scanned last. */
  protected accept(place: Placed): void {
    const { raw } = place;
    if (!this.isUtf8 && !isUtf8(raw)) throw notUtf8(place.offset);
    this.lastLength = Math.min(raw.length, BATCH_BYTES / 4);
    if (raw[0] === OPEN_BRACE) this.records.push(this.map(place));
    else this.reject(place, 'The record is not a JSON object.');
  }

  protected map(place: Placed): Parsed {
    return this.mapper.map(place, true);
  }

  protected reject(place: Placed, problem: string, truncated = false, kind?: RejectKind): void {
    const isShell =
      problem.startsWith(NOT_JSON) && SHELL_CALL.test(place.raw.toString('latin1', 0, LIMITS.excerptBytes));
    this.records.push(
      isShell
        ? badRecord(place, SHELL_SYNTAX, truncated, 'mongo')
        : badRecord(place, problem, truncated, kind),
    );
  }

  /** Why the scan of the record at `start` failed, given what it returned. */
  protected syntaxProblem(text: Buffer, start: number, result: number): string {
    if (scanned.tooDeep) return TOO_DEEP;
    const byte = text[~result] as number | undefined;
    if (byte === undefined || byte === 0x0a || byte === 0x0d) return `${NOT_JSON}: it ends too early.`;
    const shown =
      byte > 0x20 && byte < 0x7f ? `'${String.fromCharCode(byte)}'` : `byte 0x${byte.toString(16)}`;
    return `${NOT_JSON}: unexpected ${this.mapper.hidesText ? 'text' : shown} at byte ${~result - start + 1} of the record.`;
  }

  protected startSkipping(start: number, problem?: string): void {
    this.skipped = { offset: this.base + start, line: this.line + 1, problem, parts: [], length: 0 };
  }

  protected skip(skipped: Skipped, part: Buffer): void {
    if (skipped.length <= LIMITS.documentBytes) skipped.parts.push(part);
    skipped.length += part.length;
  }

  protected endSkipping(
    { offset, line, problem, parts, length }: Skipped,
    next: number,
    kind?: RejectKind,
  ): void {
    const truncated = length > LIMITS.documentBytes;
    const raw = Buffer.concat(parts, truncated ? LIMITS.excerptBytes : length);
    this.skipped = undefined;
    this.reject(this.place(offset, line, raw, next), problem ?? tooLong(length), truncated, kind);
  }
}
