import type { ByteSource, Cursor, Format, Mapping } from '#contracts';
import type { Parsed, ReadOptions } from '#mapping';
import type { TextFile } from './text/text-file.js';

/** Records in order, in batches, and then the cursor at the end of the file or range. */
export type Batches = AsyncGenerator<Parsed[], Cursor, undefined>;

interface NamedFormat {
  readonly name: string;
  /** The values of `--format` that it reads, each with the file name extensions that imply it. */
  readonly extensions: Partial<Record<Format, readonly string[]>>;
}

/** A format that reads the stored bytes itself. */
export interface BinaryFormat extends NamedFormat {
  readonly kind: 'binary';
  /** The first four bytes of such a file, as Latin-1. */
  readonly signatures: readonly string[];
  read(source: ByteSource, options: ReadOptions): Batches;
}

/** The start of a file's text. */
export interface Head {
  readonly text: Buffer;
  /** Whether this is all the text there is. */
  readonly isWhole: boolean;
  /** What `--format` says, or else the file's name. */
  readonly declared: Format | undefined;
}

/** A format that reads decompressed and decoded text. A layout is its own name for one way to arrange that text. */
export interface TextFormat extends NamedFormat {
  readonly kind: 'text';
  /** The layout of the text, `longer` if a longer head would tell, or nothing if it is not of this format. */
  recognise(head: Head, mapping: Mapping): string | undefined;
  /** The layout that this format's own cursor or range implies, so that the head need not be read. */
  resume?(options: ReadOptions): string | undefined;
  /** Whether a file in this layout can be read in byte ranges, if it is stored as plain UTF-8. */
  splits(layout: string): boolean;
  read(text: TextFile, source: ByteSource, options: ReadOptions, layout: string): Batches;
}

export type FileFormat = BinaryFormat | TextFormat;
