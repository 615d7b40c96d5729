import type { ListedFile, Mapping } from '#contracts';
import { isSplittable } from '#formats';
import { Limiter } from '#runtime';
import type { Sources } from '#sources';

/** A split file's status is one document, which must stay cheap to write. */
const MOST_PARTS = 64;
const PROBES_AT_ONCE = 16;

/** Under `--split`, gives each large file that can be read in byte ranges its number of parts. */
export async function splitLargeFiles(
  entries: ListedFile[],
  sources: Sources,
  mapping: Mapping,
  splitBytes = Infinity,
): Promise<void> {
  const limiter = new Limiter(PROBES_AT_ONCE);
  const large = entries.filter(({ file }) => file.size > splitBytes);
  await Promise.all(
    large.map(async (entry) => {
      if (await limiter.run(() => isSplittable(sources.open(entry.file), mapping)))
        entry.parts = Math.min(MOST_PARTS, Math.ceil(entry.file.size / splitBytes));
    }),
  );
}
