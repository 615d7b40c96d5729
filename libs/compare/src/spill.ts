import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { randomToken } from '#contracts';
import { FileError, messageOf } from '#runtime';
import { ENTRY_BYTES, readEntry, writeEntry, type Entry, type Fingerprint } from './entry.js';

const BUCKETS = 256;
/** Each level is told apart by one byte of `identityLow`, from the highest. */
const LEVELS = 4;
/** Neighbouring buckets share a file, so that disk is given back while they are drained. */
const BUCKETS_PER_FILE = 16;

/** The disk that an entry takes at most, with the share of a spill that is drained into another. */
export const DISK_BYTES = 44;

export interface SpillSizes {
  blockEntries: number;
  /** A bucket with more is divided again. */
  bucketEntries: number;
}

interface Bucket {
  /** Where its full blocks are in its file. */
  blocks: number[];
  tail?: DataView;
  entries: number;
}

/** Lets a worker renew its locks. */
function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** A temporary file that has no name once it is open, so it is gone however the process ends. */
class TempFile {
  private descriptor?: number;
  private bytes = 0;

  /** Returns where the block is. */
  append(block: DataView): number {
    try {
      if (this.descriptor === undefined) {
        const path = join(tmpdir(), `cosmos-ingest-${randomToken()}`);
        this.descriptor = openSync(path, 'wx+', 0o600);
        unlinkSync(path);
      }
      writeFileSync(this.descriptor, block);
    } catch (error) {
      const need = `Comparing takes ${DISK_BYTES} bytes in ${tmpdir()} for each record and document.`;
      const message = `${need} Set TMPDIR to a folder with room. ${messageOf(error)}`;
      throw new FileError('TempDisk', message, { cause: error });
    }
    return (this.bytes += block.byteLength) - block.byteLength;
  }

  read(block: DataView, position: number): void {
    readSync(this.descriptor!, block, 0, block.byteLength, position);
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }
}

/** Sorts any number of entries into buckets by `identityLow`, each small enough to hold in memory. */
export class Spill {
  private readonly buckets = Array.from({ length: BUCKETS }, (): Bucket => ({
    blocks: [],
    tail: undefined,
    entries: 0,
  }));
  private readonly files = Array.from({ length: BUCKETS / BUCKETS_PER_FILE }, () => new TempFile());
  private closed = false;

  constructor(
    readonly sizes: SpillSizes = { blockEntries: 512, bucketEntries: 20_000 },
    private readonly level = 0,
  ) {}

  add(print: Fingerprint, piece: number, offset = 0, line = 0): void {
    // A reader that outlives a failed comparison must not open a file that nobody closes.
    if (this.closed) return;
    const { blockEntries } = this.sizes;
    const index = (print.identityLow >>> (24 - 8 * this.level)) % BUCKETS;
    const bucket = this.buckets[index];
    const block = (bucket.tail ??= new DataView(new ArrayBuffer(blockEntries * ENTRY_BYTES)));
    const at = (bucket.entries++ % blockEntries) * ENTRY_BYTES;
    writeEntry(block, at, print, piece, offset, line);
    if (at + ENTRY_BYTES === block.byteLength) bucket.blocks.push(this.fileOf(index).append(block));
  }

  /** The buckets, in rising order of `identityLow` without its sign. Finish with one before taking the next. */
  read(): AsyncGenerator<Iterable<Entry>> {
    return this.visit(false);
  }

  /** As `read`, for the last time: it gives back the disk as it goes. */
  drain(): AsyncGenerator<Iterable<Entry>> {
    return this.visit(true);
  }

  close(): void {
    this.closed = true;
    for (const file of this.files) file.close();
  }

  private fileOf(bucket: number): TempFile {
    return this.files[Math.floor(bucket / BUCKETS_PER_FILE)];
  }

  private async *visit(drains: boolean): AsyncGenerator<Iterable<Entry>> {
    const { bucketEntries } = this.sizes;
    let sinceTurn = 0;
    for (const [index, { entries }] of this.buckets.entries()) {
      if (entries > bucketEntries && this.level + 1 < LEVELS) yield* this.divide(index);
      else if (entries > 0) yield this.entriesOf(index);
      if (drains && (index + 1) % BUCKETS_PER_FILE === 0) this.fileOf(index).close();
      if ((sinceTurn += entries) < bucketEntries / 10) continue;
      await nextTurn();
      sinceTurn = 0;
    }
  }

  private async *divide(index: number): AsyncGenerator<Iterable<Entry>> {
    const finer = new Spill(this.sizes, this.level + 1);
    try {
      let moved = 0;
      for (const entry of this.entriesOf(index)) {
        finer.add(entry, entry.piece, entry.offset, entry.line);
        if (++moved % this.sizes.bucketEntries === 0) await nextTurn();
      }
      yield* finer.drain();
    } finally {
      finer.close();
    }
  }

  private *entriesOf(index: number): Generator<Entry> {
    const { blocks, tail, entries } = this.buckets[index];
    if (blocks.length > 0) {
      const block = new DataView(new ArrayBuffer(tail!.byteLength));
      for (const position of blocks) {
        this.fileOf(index).read(block, position);
        for (let at = 0; at < block.byteLength; at += ENTRY_BYTES) yield readEntry(block, at);
      }
    }
    const end = (entries % this.sizes.blockEntries) * ENTRY_BYTES;
    for (let at = 0; at < end; at += ENTRY_BYTES) yield readEntry(tail!, at);
  }
}
