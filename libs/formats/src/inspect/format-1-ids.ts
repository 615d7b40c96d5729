import type { Pinned } from '#contracts';
import { UsageError } from '#runtime';
import type { InspectRequest } from './inspect-files.js';
import { sampleFiles } from './sample.js';

/**
 * Whether a job in format 1 with this mapping gave records of these files other generated ids than a new job gives.
 * It hashed a CSV row after `--types` had converted its cells, and after flags had changed the letter case of its
 * column names. Since that depends on the header, a sample is read both ways.
 */
export async function changedGeneratedIds(
  request: Omit<InspectRequest, 'fresh' | 'pinned'>,
): Promise<boolean> {
  const { files, open, mapping, partitionKey } = request;
  if (!mapping.generateId) return false;
  const idsUnder = async (pinned: Pinned): Promise<Map<string, string>> => {
    const samples = await sampleFiles(files, open, { mapping: { ...mapping, pinned }, partitionKey });
    const ids = new Map<string, string>();
    for (const { source, records } of samples) {
      for (const record of records)
        if (record.problem === undefined) ids.set(`${record.offset} ${source.file.path}`, record.id);
    }
    return ids;
  };
  try {
    const [before, now] = [await idsUnder({ format: 1 }), await idsUnder({})];
    return [...now].some(([place, id]) => (before.get(place) ?? id) !== id);
  } catch (error) {
    // Today that mapping stops for these files, and the flag that it then needs finds other records in them.
    if (error instanceof UsageError) return true;
    throw error;
  }
}
