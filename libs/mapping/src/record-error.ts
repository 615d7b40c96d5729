import type { RejectKind } from './record.js';

/** Why mapping cannot make a document of a record. It never leaves the mapper, and costs no stack trace. */
export class RecordError extends Error {
  constructor(
    message: string,
    readonly kind?: RejectKind,
  ) {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
  }
}
