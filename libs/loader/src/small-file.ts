import type { Cursor } from '#contracts';
import type { Parsed } from '#mapping';
import { FileError } from '#runtime';

export type Batches = AsyncGenerator<Parsed[], Cursor>;

/** A larger file's data costs so many RU that those of a claim do not matter. */
export const SMALL_FILE_BYTES = 256 * 1024;
const MOST_DECODED_BYTES = 512 * 1024;

// eslint-disable-next-line @typescript-eslint/require-await -- It stands in for a reader.
async function* replay(batches: Parsed[][], end: Cursor): Batches {
  for (let batch; (batch = batches.shift());) yield batch;
  return end;
}

/**
 * Reads a small file whole, and gives its records again if no id repeats among them. Any number of workers may then
 * write it at once, or stop part-way, with the same result; so it needs no claim.
 */
export async function readIfOrderFree(records: Batches): Promise<Batches | undefined> {
  const batches: Parsed[][] = [];
  const ids = new Set<string>();
  let bytes = 0;
  try {
    for (let step = await records.next(); ; step = await records.next()) {
      if (step.done) return replay(batches, step.value);
      batches.push(step.value);
      for (const record of step.value) {
        bytes += record.raw.length;
        if (
          bytes > MOST_DECODED_BYTES ||
          (record.problem === undefined && ids.size === ids.add(record.id).size)
        )
          return undefined;
      }
    }
  } catch (error) {
    // The load meets the fault again, after the records before it.
    if (error instanceof FileError) return undefined;
    throw error;
  } finally {
    void records.return(undefined as never).catch(() => undefined);
  }
}
