/** How an export stands. Its counts include earlier runs. */
export interface ExportSummary {
  destination: string;
  database: string;
  container: string;
  filter?: string;
  documents: number;
  files: number;
  /** Of the files, as they are stored. */
  bytes: number;
  requestCharge: number;
  startedAt: string;
  /** Absent until it is whole. */
  finishedAt?: string;
  /** Whether an earlier run began it. */
  resumed: boolean;
}
