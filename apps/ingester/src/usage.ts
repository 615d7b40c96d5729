/** One process's work on one job. The counts are those since it last told. */
export interface JobUsage {
  job: string;
  /** In hand now. */
  files: number;
  /** By result. */
  records: Record<string, number>;
  throttled: number;
  requestCharge: number;
  bytes: number;
}

/** What a process tells for the metrics, about once a second. */
export interface UsageReport {
  jobs: JobUsage[];
  /** How long each write request took. */
  writeSeconds: number[];
}
