import { AbortError } from '#runtime';
import type { JobSummary } from './types.js';

/** An import was stopped before its job had ended. The same call goes on from there. */
export class ImportAbortedError extends AbortError {
  constructor(
    readonly summary: JobSummary,
    signal?: AbortSignal,
  ) {
    super(signal);
  }
}
