import { isTransient, isAccessDenied, type Answer } from '../faults.js';
import type { Write, WriteResult } from './write.js';

/** What to do about an answer to a write. */
export type Verdict =
  | WriteResult
  | 'throttled'
  /** Send it again after a wait, for as long as it takes. */
  | 'retry'
  /** Send it again a few times; it is not known to pass. */
  | 'retry-limited'
  | 'reroute'
  | 'check-target'
  | 'check-conflict'
  | 'partition-full'
  | 'refused';

export function verdictOf(answer: Answer, operation: Write['operation'], hasUniqueKeys: boolean): Verdict {
  const { statusCode: status, subStatusCode: detail } = answer;
  if (status >= 200 && status < 300) {
    return operation === 'Read'
      ? 'skipped'
      : status === 201 || operation === 'Create'
        ? 'created'
        : 'replaced';
  }
  if (operation === 'Replace' && (status === 412 || (status === 404 && !detail))) return 'skipped';
  if (status === 429) return 'throttled';
  if (status === 409 && operation === 'Create') return hasUniqueKeys ? 'check-conflict' : 'skipped';
  // Without unique keys, an upsert conflicts only by racing another for a new id.
  if (status === 409) return hasUniqueKeys ? 'rejected' : 'retry-limited';
  if (status === 404 && operation === 'Read' && !detail) return 'rejected';
  if (status === 404 || (status === 410 && detail === 1000) || (status === 400 && detail === 1024)) {
    return 'check-target';
  }
  if (status === 410) return 'reroute';
  if (status === 403 && detail === 1014) return 'partition-full';
  if (isTransient(answer) || (status === 413 && detail === 3402)) return 'retry';
  if (isAccessDenied(answer)) return 'refused';
  return status === 400 || status === 413 ? 'rejected' : 'retry-limited';
}
