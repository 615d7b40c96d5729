import type { JobUsage } from '#loader';

/** What a process tells for the metrics, about once a second. */
export interface UsageReport {
  jobs: JobUsage[];
  /** How long each write request took. */
  writeSeconds: number[];
}
