import type { Job, SourceFile } from '#contracts';
import type { ListFilter, Source } from '#sources';

export interface SkippedFile {
  file: string;
  reason: string;
}

/** A source as it was at one time. */
export interface SourceListing {
  files: SourceFile[];
  skippedFiles: number;
  skipped: NonNullable<Job['scan']['skipped']>;
}

/** They are stored in the job's document, which must stay small. */
const MOST = { reasons: 8, examples: 3, characters: 200 };
const OTHER_REASONS = 'left out for other reasons';

export function addSkipped(listing: SourceListing, { file, reason: given }: SkippedFile): void {
  const { skipped } = listing;
  const short = (text: string): string => text.slice(0, MOST.characters).toWellFormed();
  const fits = skipped.length < MOST.reasons || skipped.some(({ reason }) => reason === short(given));
  const reason = fits ? short(given) : OTHER_REASONS;
  let group = skipped.find((candidate) => candidate.reason === reason);
  if (!group) skipped.push((group = { reason, files: 0, examples: [] }));
  if (group.files++ < MOST.examples) group.examples.push(short(file));
  listing.skippedFiles++;
}

export async function listSource(
  source: Source,
  filter: ListFilter,
  onSkipped: (skipped: SkippedFile) => void,
  signal: AbortSignal,
): Promise<SourceListing> {
  const listing: SourceListing = { files: [], skippedFiles: 0, skipped: [] };
  for await (const page of source.list(filter)) {
    signal.throwIfAborted();
    for (const entry of page) {
      if ('file' in entry) {
        listing.files.push(entry.file);
        continue;
      }
      const skipped = { file: entry.skipped, reason: entry.reason };
      addSkipped(listing, skipped);
      onSkipped(skipped);
    }
  }
  return listing;
}
