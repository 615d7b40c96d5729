import type { JobView } from '#jobs';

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
