import { FileError, messageOf } from '#runtime';

export type Compression = 'gzip' | 'zstd' | 'brotli';

export const ZSTD_MAGIC = 0xfd2fb528;

export function isSkippableFrame(magic: number): boolean {
  return magic >>> 4 === 0x184d2a5;
}

/** Brotli has no signature, so only its name tells. */
export function detectCompression(name: string, head: Buffer): Compression | undefined {
  if (head[0] === 0x1f && head[1] === 0x8b) return 'gzip';
  const magic = head.length < 4 ? 0 : head.readUInt32LE(0);
  if (magic === ZSTD_MAGIC || isSkippableFrame(magic)) return 'zstd';
  return head.length > 0 && /\.br$/i.test(name) ? 'brotli' : undefined;
}

export function damaged(compression: Compression, cause: unknown): FileError {
  const message = `The ${compression} data is cut short or damaged (${messageOf(cause)}).`;
  return new FileError('BadCompression', message, { cause });
}
