import type { SourceFile } from '#contracts';
import type { JobView } from '#jobs';
import { formatCount } from '#runtime';

export interface ScanResult {
  job: string;
  /** All the job's files, those finished earlier included. */
  files: number;
  queued: number;
  skippedFiles: number;
  /** What the scan refused. The other files are queued all the same. */
  error?: string;
}

export interface Scan {
  result: ScanResult;
  /** The job, as the scan left it. */
  view: JobView;
}

const NAMES_SHOWN = 10;

export function nameSome(names: readonly string[]): string {
  const more = names.length > NAMES_SHOWN ? ` and ${formatCount(names.length - NAMES_SHOWN)} more` : '';
  return names.slice(0, NAMES_SHOWN).join(', ') + more;
}

export function changedFilesError(files: readonly SourceFile[]): string | undefined {
  if (files.length === 0) return undefined;
  return (
    `Changed since it was loaded: ${nameSome(files.map(({ name }) => name))}. With generated ids, its ` +
    'records could be stored a second time. To load it all the same, give --reload-changed.'
  );
}
