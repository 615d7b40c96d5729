import { createBrotliDecompress, createGunzip } from 'node:zlib';
import { BATCH_BYTES } from '#mapping';
import { damaged } from './compression.js';

/** Drives the stream by hand, since its own iterator drops the text that precedes an error. */
export async function* inflate(
  chunks: AsyncIterable<Buffer>,
  compression: 'gzip' | 'brotli',
): AsyncGenerator<Buffer> {
  const stream = (compression === 'gzip' ? createGunzip : createBrotliDecompress)({ chunkSize: BATCH_BYTES });
  let wake = (): void => undefined;
  for (const event of ['readable', 'error', 'end']) stream.on(event, () => wake());
  async function* drain(isDone: () => boolean): AsyncGenerator<Buffer> {
    for (;;) {
      const text = stream.read() as Buffer | null;
      if (text) yield text;
      else if (stream.errored) throw damaged(compression, stream.errored);
      else if (isDone()) return;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  }
  try {
    let fed = 0;
    for await (const chunk of chunks) {
      let written = stream.bytesWritten < fed;
      fed += chunk.length;
      if (!written) {
        stream.write(chunk, () => {
          written = true;
          wake();
        });
      }
      yield* drain(() => written);
      // zlib stops quietly at the end of its data. Anything but padding after that would be lost.
      const unread = chunk.subarray(Math.max(0, chunk.length - (fed - stream.bytesWritten)));
      if (unread.some((byte) => byte !== 0)) throw damaged(compression, 'other data follows its end');
    }
    stream.end();
    yield* drain(() => stream.readableEnded);
  } finally {
    stream.destroy();
  }
}
