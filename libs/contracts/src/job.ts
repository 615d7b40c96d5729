import { z } from 'zod';
import { mappingSchema } from './mapping.js';
import { partitionKeySchema } from './reading.js';

/** The format of every message and status document. A reader refuses any other. */
export const FORMAT_VERSION = 1;
export const versionSchema = z.literal(FORMAT_VERSION);

export const fileStateSchema = z.enum(['queued', 'paused', 'running', 'failed', 'done']);
export type FileState = z.infer<typeof fileStateSchema>;

/** Read = created + replaced + skipped + rejected. */
export const countsSchema = z.object({
  read: z.number(),
  created: z.number(),
  replaced: z.number(),
  skipped: z.number(),
  rejected: z.number(),
  /** Numbers that were sent with more digits than a double holds. */
  unsafeNumbers: z.number(),
  requestCharge: z.number(),
});
export type Counts = z.infer<typeof countsSchema>;

export function noCounts(): Counts {
  return { read: 0, created: 0, replaced: 0, skipped: 0, rejected: 0, unsafeNumbers: 0, requestCharge: 0 };
}

const COUNT_NAMES = countsSchema.keyof().options;

export function addCounts(total: Counts, more: Counts): Counts {
  for (const name of COUNT_NAMES) total[name] += more[name];
  return total;
}

/** A job's totals, computed from its files. */
export const summarySchema = countsSchema.extend({
  job: z.string(),
  state: z.enum(['scanning', 'running', 'paused', 'completed', 'failed', 'cancelled']),
  files: z.number(),
  filesByState: z.record(fileStateSchema, z.number()),
  /** Files that are not data, or that a filter left out. */
  skippedFiles: z.number(),
  bytes: z.number(),
  bytesDone: z.number(),
  seconds: z.number(),
  error: z.string().optional(),
});
export type Summary = z.infer<typeof summarySchema>;

export function hasEnded({ state }: Summary): boolean {
  return state === 'completed' || state === 'failed' || state === 'cancelled';
}

/** What a job loads, where to and how. The job id is a hash of it. */
export const jobSpecSchema = z.object({
  source: z.string(),
  include: z.array(z.string()).optional(),
  exclude: z.array(z.string()).optional(),
  target: z.object({
    database: z.string(),
    container: z.string(),
    rid: z.string(),
    partitionKey: partitionKeySchema,
  }),
  mapping: mappingSchema,
  mode: z.enum(['upsert', 'create']),
});
export type JobSpec = z.infer<typeof jobSpecSchema>;

export const jobSchema = z.object({
  v: versionSchema,
  type: z.literal('job'),
  id: z.literal('job'),
  job: z.string(),
  spec: jobSpecSchema,
  /** Raised by `--restart`. Messages and status of an older run are ignored. */
  run: z.number(),
  startedAt: z.number(),
  /** Where the job's files are queued: on Service Bus, or inside an `import` process. */
  via: z.enum(['service-bus', 'import']),
  /** A worker sets `halt` when it is refused access. The job then shows as failed, and can be resumed. */
  control: z.enum(['run', 'pause', 'halt', 'cancel']),
  maxRejects: z.number(),
  maxRu: z.number().optional(),
  lowPriority: z.boolean(),
  /** Larger files are split into byte ranges. It holds for the whole run, so that the ranges never move. */
  splitBytes: z.number().optional(),
  scan: z.object({
    number: z.number(),
    /** How many files the job has. Absent until the scan has ended. */
    files: z.number().optional(),
    skippedFiles: z.number().optional(),
    /** Why the scan stopped, or what it refused. */
    error: z.string().optional(),
  }),
  /** Why the job was cancelled, or why its workers cannot go on. */
  error: z.string().optional(),
  /** The indexing policy to put back, for as long as `--defer-index` has it switched off. */
  deferredPolicy: z.record(z.string(), z.unknown()).optional(),
  /** When that policy was put back. */
  indexRestoredAt: z.number().optional(),
  /** False once the tracker has seen the job end, and has nothing left to do for it. */
  open: z.boolean(),
  /** The tracker's latest totals, for lists of jobs. */
  summary: summarySchema.optional(),
});
export type Job = z.infer<typeof jobSchema>;
