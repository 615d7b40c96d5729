import { z } from 'zod';
import { countsSchema, FORMAT_VERSION, jobSpecSchema, summarySchema, type Job } from './job.js';
import { checkpointSchema, failureSchema, partSchema, statusAddressSchema } from './messages.js';
import type { FileTask, JobEvent, Progress } from './messages.js';
import { sourceFileSchema } from './reading.js';
import { heartbeatSchema, rejectSchema, WHOLE } from './status-documents.js';
import type { FileStatus, Lease, ListedFile, Reject } from './status-documents.js';

/* Each schema here reads a message or status document of format 1, and gives its counterpart in today's format. */

const v = FORMAT_VERSION;
const common = z.object({ v: z.literal(1), job: z.string(), run: z.number() });
const document = common.extend({ id: z.string() });
const placed = { file: sourceFileSchema, scan: z.number(), part: partSchema.optional() };

/** Format 1 had no epochs. A run's messages get one, and leave room for the next before the following run's. */
function epochOf(run: number): number {
  return run * 2;
}

export const job1 = common
  .extend({
    type: z.literal('job'),
    id: z.literal('job'),
    spec: jobSpecSchema,
    startedAt: z.number(),
    via: z.enum(['service-bus', 'import']),
    control: z.enum(['run', 'pause', 'halt', 'cancel']),
    maxRejects: z.number(),
    maxRu: z.number().optional(),
    lowPriority: z.boolean(),
    splitBytes: z.number().optional(),
    scan: z.object({
      number: z.number(),
      files: z.number().optional(),
      skippedFiles: z.number().optional(),
      error: z.string().optional(),
    }),
    error: z.string().optional(),
    deferredPolicy: z.record(z.string(), z.unknown()).optional(),
    indexRestoredAt: z.number().optional(),
    open: z.boolean(),
    summary: summarySchema.omit({ step: true, superseded: true, conflicts: true }).optional(),
  })
  .transform(({ via, scan: { files, ...scan }, summary, ...job }): Job => {
    const completed = !job.open && summary?.state === 'completed';
    const ended = completed || (!job.open && job.control === 'run' && files !== undefined);
    const step = ended ? 'done' : 'load';
    // A stopped job's messages must not run, and a split file's may ask for it both whole and in parts.
    const withdrawn = ended || job.control !== 'run' || job.splitBytes !== undefined;
    return {
      ...job,
      v,
      spec: { ...job.spec, mapping: { ...job.spec.mapping, pinned: { format: 1 } } },
      revision: Math.round(job.startedAt + (summary?.seconds ?? 0) * 1000),
      epoch: epochOf(job.run) + Number(withdrawn),
      queue: { kind: via },
      control: completed ? 'run' : job.control,
      step,
      closed: ended ? scan.number : 0,
      admitted: scan.number,
      scan: { ...scan, unfinished: files === undefined || undefined },
      format1Scan: scan.number,
      // Format 1 did not note it, and promised no count of conflicts.
      modeNamed: true,
      workers: {},
      summary: summary && { ...summary, step, superseded: 0, conflicts: 0 },
    };
  });

const progress1 = z.object({
  state: z.enum(['queued', 'paused', 'running', 'failed', 'done']),
  attempt: z.number(),
  redeliveries: z.number(),
  worker: z.string().optional(),
  startedAt: z.number(),
  at: z.number(),
  checkpoint: z.object({ cursor: checkpointSchema.shape.cursor, counts: countsSchema }).optional(),
  error: failureSchema.optional(),
});

function progressOf(run: number, { state, attempt, error, ...rest }: z.infer<typeof progress1>): Progress {
  const outcome = state === 'failed' ? { failure: error && { ...error, attempt } } : { error };
  const kept = state === 'running' || state === 'done' ? state : 'queued';
  return { ...rest, ...outcome, state: kept, claim: 0, epoch: epochOf(run) };
}

export const fileTask1 = common
  .extend({ home: statusAddressSchema, ...placed, attempt: z.number(), from: checkpointSchema.optional() })
  .transform(({ home, from: checkpoint, ...task }): FileTask => {
    const epoch = epochOf(task.run);
    const times = { startedAt: Number.MAX_SAFE_INTEGER, at: 0 };
    const from = checkpoint && {
      state: 'queued' as const,
      claim: 0,
      epoch,
      redeliveries: 0,
      ...times,
      checkpoint,
    };
    return { ...task, v, address: home, epoch, from };
  });

export const jobEvent1 = common
  .extend({
    home: statusAddressSchema,
    reports: z.array(z.object({ ...placed, progress: progress1 })),
    blocked: z.string().optional(),
  })
  .transform(({ home, reports, ...event }): JobEvent => {
    const migrated = reports.map((report) => ({
      ...report,
      progress: progressOf(event.run, report.progress),
    }));
    return { ...event, v, address: home, reports: migrated };
  });

export const fileStatus1 = document
  .extend({
    type: z.literal('file'),
    file: sourceFileSchema,
    scan: z.number(),
    parts: z.number().optional(),
    tasks: z.record(z.string(), progress1),
  })
  .transform((status): FileStatus => {
    // What was reported of a split file as a whole is only about the message that queued its parts.
    const tasks = Object.entries(status.tasks).filter(([key]) => key !== WHOLE || !status.parts);
    const migrated = tasks.map(([key, progress]) => [key, progressOf(status.run, progress)] as const);
    return { ...status, v, tasks: Object.fromEntries(migrated) };
  });

export const reject1 = rejectSchema
  .extend({ v: z.literal(1) })
  .transform((reject): Reject => ({ ...reject, v }));

export const lease1 = document
  .extend({ type: z.literal('worker'), ...heartbeatSchema.shape })
  .transform(({ type, id, job, run, ...rest }): Lease => {
    return { v, type, id, job, run, durationMs: 0, heartbeat: heartbeatSchema.strip().parse(rest) };
  });

export const listing1 = document.extend({
  type: z.literal('listing'),
  files: z.array(
    z.object({
      file: sourceFileSchema,
      scan: z.number(),
      attempts: z.record(z.string(), z.number()).optional(),
      removedBy: z.number().optional(),
    }),
  ),
});
export type Listing1 = z.infer<typeof listing1>;

/** The pages of format 1 were in no order. This gives their entries in one, by run, so that the later prevails. */
export function migrateListings(pages: readonly Listing1[]): { run: number; listed: ListedFile }[] {
  const entries = pages.flatMap(({ run, files }) =>
    files.map(({ file, scan, attempts = {}, removedBy }) => {
      const attempt = Math.max(0, ...Object.values(attempts));
      const listed: ListedFile = {
        file,
        scan,
        retry: attempt > 0 ? { attempt, scan } : undefined,
        removed: removedBy !== undefined || undefined,
      };
      return { run, listed, rank: removedBy === undefined ? scan * 2 + 1 : removedBy * 2, attempt };
    }),
  );
  return entries.sort((a, b) => a.run - b.run || a.rank - b.rank || a.attempt - b.attempt);
}
