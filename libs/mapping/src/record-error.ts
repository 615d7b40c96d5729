/** Why mapping cannot make a document of a record. It never leaves the mapper, and costs no stack trace. */
export class RecordError extends Error {
  constructor(message: string) {
    const { stackTraceLimit } = Error;
    Error.stackTraceLimit = 0;
    super(message);
    Error.stackTraceLimit = stackTraceLimit;
  }
}
