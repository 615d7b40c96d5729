import { open } from 'node:fs/promises';
import { originalRecords, rejectedRecords, type JobView, type RejectedRecord } from '#jobs';
import { openJobSources, withAccount, type Context } from '#platform';
import { formatCount, messageOf, UsageError } from '#runtime';
import { findJobView } from '../find-job.js';
import type { RejectsOptions, RejectsResult } from '../types.js';

const NEWLINE = Buffer.from('\n');

/** Returns how many records could not be had. */
async function writeOriginals(
  path: string,
  view: JobView,
  rejects: RejectedRecord[],
  context: Context,
): Promise<number> {
  const out = await open(path, 'wx').catch((error: unknown) => {
    throw new UsageError(`--out must name a new file: ${messageOf(error)}`);
  });
  let missing = 0;
  try {
    const sources = openJobSources(context, view.job.spec);
    for await (const { reject, original, problem } of originalRecords(sources, view.job.spec, rejects)) {
      context.signal?.throwIfAborted();
      if (original) await out.writev([original, NEWLINE]);
      else if (missing++ < 10)
        context.logger.error(`The record at line ${reject.line ?? '?'} is left out: ${problem}`, {
          file: reject.file.name,
        });
    }
  } finally {
    await out.close();
  }
  context.logger.info(
    `Wrote ${formatCount(rejects.length - missing)} of ${formatCount(rejects.length)} records to ${path}.`,
  );
  return missing;
}

export function listRejects(context: Context, { job }: RejectsOptions): Promise<RejectsResult> {
  const { out } = context.settings;
  return withAccount(context, 'command', async (account) => {
    const view = await findJobView(account, context.settings, job);
    const found = await rejectedRecords(view);
    const rejects = found.map(({ file, line, offset, reason, excerpt }) => ({
      file: file.name,
      line,
      offset,
      reason,
      excerpt,
    }));
    return out
      ? { job, rejects, unwritten: await writeOriginals(out, view, found, context) }
      : { job, rejects };
  });
}
