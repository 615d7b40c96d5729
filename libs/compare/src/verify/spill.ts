import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { randomToken } from '#contracts';
import { messageOf } from '#runtime';
import type { Fingerprint } from './fingerprint.js';

/** The `piece` of a document that is in the container. */
export const STORED = -1;

/** A record of the source, or a stored document. */
export interface Entry extends Fingerprint {
  /** The index of the file, or range of a file, that holds it. */
  piece: number;
  offset: number;
  /** 0 where it is not known. */
  line: number;
}

const ENTRY_BYTES = 40;
const BUCKETS = 256;
/** Each level is told apart by one byte of the identity. */
const LEVELS = 4;

export interface SpillSizes {
  blockEntries: number;
  /** A bucket with more is divided again. */
  bucketEntries: number;
}

interface Bucket {
  /** Where its full blocks are in the file. */
  blocks: number[];
  tail?: DataView;
  entries: number;
}

/**
 * Sorts entries into buckets by identity, each small enough to hold. Full blocks go to a temporary file that has no
 * name once it is open, so it is gone however the process ends.
 */
export class Spill {
  private readonly buckets = Array.from({ length: BUCKETS }, (): Bucket => ({
    blocks: [],
    tail: undefined,
    entries: 0,
  }));
  private file?: number;
  private fileBytes = 0;

  constructor(
    private readonly sizes: SpillSizes = { blockEntries: 512, bucketEntries: 200_000 },
    private readonly level = 0,
  ) {}

  add(print: Fingerprint, piece: number, offset = 0, line = 0): void {
    const { blockEntries } = this.sizes;
    const bucket = this.buckets[(print.identityLow >>> (8 * this.level)) % BUCKETS];
    const block = (bucket.tail ??= new DataView(new ArrayBuffer(blockEntries * ENTRY_BYTES)));
    const at = (bucket.entries++ % blockEntries) * ENTRY_BYTES;
    block.setInt32(at, print.identityLow);
    block.setInt32(at + 4, print.identityHigh);
    block.setInt32(at + 8, print.contentLow);
    block.setInt32(at + 12, print.contentHigh);
    block.setInt32(at + 16, print.rounded);
    block.setInt32(at + 20, print.unfit);
    block.setInt32(at + 24, piece);
    block.setUint32(at + 28, piece === STORED ? print.writtenAt : line);
    block.setFloat64(at + 32, offset);
    if (at + ENTRY_BYTES === block.byteLength) bucket.blocks.push(this.write(block));
  }

  /** Every bucket's entries, in the order they were added. Finish with one before taking the next. */
  *read(): Generator<Iterable<Entry>> {
    for (const bucket of this.buckets) {
      if (bucket.entries === 0) continue;
      if (bucket.entries <= this.sizes.bucketEntries || this.level + 1 === LEVELS) {
        yield this.entriesOf(bucket);
        continue;
      }
      const finer = new Spill(this.sizes, this.level + 1);
      try {
        for (const entry of this.entriesOf(bucket)) finer.add(entry, entry.piece, entry.offset, entry.line);
        yield* finer.read();
      } finally {
        finer.close();
      }
    }
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
  }

  private *entriesOf({ blocks, tail, entries }: Bucket): Generator<Entry> {
    const { blockEntries } = this.sizes;
    const loaded = new DataView(new ArrayBuffer(blockEntries * ENTRY_BYTES));
    for (let index = 0; index < entries; index++) {
      const position = blocks.at(Math.floor(index / blockEntries));
      const at = (index % blockEntries) * ENTRY_BYTES;
      if (at === 0 && position !== undefined) readSync(this.file!, loaded, 0, loaded.byteLength, position);
      const block = position === undefined ? tail! : loaded;
      const piece = block.getInt32(at + 24);
      yield {
        identityLow: block.getInt32(at),
        identityHigh: block.getInt32(at + 4),
        contentLow: block.getInt32(at + 8),
        contentHigh: block.getInt32(at + 12),
        rounded: block.getInt32(at + 16),
        unfit: block.getInt32(at + 20),
        piece,
        writtenAt: piece === STORED ? block.getUint32(at + 28) : 0,
        line: piece === STORED ? 0 : block.getUint32(at + 28),
        offset: block.getFloat64(at + 32),
      };
    }
  }

  /** Returns where the block is. */
  private write(block: DataView): number {
    try {
      if (this.file === undefined) {
        const path = join(tmpdir(), `cosmos-ingest-verify-${randomToken()}`);
        this.file = openSync(path, 'wx+', 0o600);
        unlinkSync(path);
      }
      writeFileSync(this.file, block);
    } catch (error) {
      const need = `${ENTRY_BYTES} bytes for each record and each stored document`;
      throw new Error(
        `verify needs ${need} in ${tmpdir()}. Set TMPDIR to a folder with room. ${messageOf(error)}`,
        { cause: error },
      );
    }
    return (this.fileBytes += block.byteLength) - block.byteLength;
  }
}
