/* What the dashboard's server sends and its page reads. The page imports this, so it holds only types. */

import type { Failure, FileState, Heartbeat, Summary } from '#contracts';
import type { Throughput } from '#cosmos';
import type { Activity } from '#jobs';

/** Every read is answered from memory, with how far that can be trusted. */
export interface Reading<T> {
  value: T;
  ageSeconds: number;
  /** Why the last try to read it again failed. */
  problem?: string;
}

export interface Page<T> {
  rows: T[];
  /** The position of the first row, from 0. */
  from: number;
  size: number;
  total: number;
}

export interface JobRow {
  job: string;
  database: string;
  container: string;
  source: string;
  startedAt: number;
  /** Absent until a tracker has looked at the job. */
  summary?: Summary;
}

export interface Sample {
  /** In seconds since 1970. */
  at: number;
  used: number;
  provisioned?: number;
  cap?: number;
}

export interface Series {
  samples: Sample[];
  /** Nothing is known of the time between two samples that are further apart than this. */
  gapSeconds: number;
}

export type Span = 'recent' | 'all';

export interface JobDetail extends JobRow {
  summary: Summary;
  mode: string;
  activity: Activity;
  throughput?: Throughput;
  cap?: number;
  workers: Heartbeat[];
  /** RU/s by physical partition, over all workers. */
  partitions: Record<string, number>;
  /** What to do, where failed files cannot be retried from here. */
  noRetry?: string;
}

export interface FileRow {
  id: string;
  name: string;
  state: FileState;
  bytes: number;
  bytesDone: number;
  read: number;
  rejected: number;
  worker?: string;
  error?: Failure;
}

export interface RejectRow {
  file: string;
  line?: number;
  offset: number;
  reason: string;
  excerpt: string;
}
