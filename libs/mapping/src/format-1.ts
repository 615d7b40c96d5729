import type { Mapping } from '#contracts';
import { planMapping } from './plan.js';

/**
 * Whether a job in format 1 with this mapping gave the rows of a CSV file other generated ids than a new job gives.
 * It hashed each row after `--types` had converted its columns. The ids of JSON and Parquet records never differed.
 */
export function changedGeneratedIds(mapping: Mapping): boolean {
  if (!mapping.generateId || !['csv', 'tsv', undefined].includes(mapping.format)) return false;
  return planMapping(mapping, undefined, true).types.some(
    ([path, type]) => path.length === 1 && type !== 'string',
  );
}
