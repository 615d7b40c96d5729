import type { SourceFile } from '#contracts';
import type { ListFilter, Source } from '#sources';

export interface SkippedFile {
  file: string;
  reason: string;
}

/** A source as it was at one time. */
export interface SourceListing {
  files: SourceFile[];
  skippedFiles: number;
  /** The first few of them. */
  skipped: SkippedFile[];
}

const SKIPPED_NAMED = 10;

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
      if (listing.skippedFiles++ < SKIPPED_NAMED) listing.skipped.push(skipped);
      else onSkipped(skipped);
    }
  }
  return listing;
}
