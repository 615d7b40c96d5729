const MIB = 1024 * 1024;

export const LIMITS = {
  /** A document as it is sent, after mapping. */
  documentBytes: 2 * MIB,
  /** A record as the file has it. Larger than a document, so that `--drop` can make it fit. */
  recordBytes: 8 * MIB,
  /** Objects and arrays inside one another, the document included. */
  depth: 128,
  idBytes: 1023,
  /** A partition key value, by the version of the container's hash. */
  keyBytes: { 1: 101, 2: 2048 },
  /** What is kept of a record that is too large to keep. */
  excerptBytes: 1024,
  /** The history that a zstd file may ask its reader to hold. */
  zstdWindowBytes: 128 * MIB,
} as const;

/** The most text that goes into one batch, apart from a record that is longer. */
export const BATCH_BYTES = 256 * 1024;
