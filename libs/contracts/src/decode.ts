import type { ZodType } from 'zod';
import { fileStatus1, fileTask1, job1, jobEvent1, lease1, listing1, reject1 } from './format-1.js';
import type { Listing1 } from './format-1.js';
import { FORMAT_VERSION, jobSchema } from './job.js';
import { fileTaskSchema, jobEventSchema } from './messages.js';
import { fileStatusSchema, leaseSchema, listingSchema, rejectSchema } from './status-documents.js';
import type { Listing } from './status-documents.js';

/** A later release wrote this, in a later format or with a feature that this one lacks. */
export class UnsupportedFormatError extends Error {
  override readonly name = 'UnsupportedFormatError';

  constructor(what: string) {
    super(`${what} was written by a later release. Upgrade cosmos-ingest.`);
  }
}

/** Reads any known format. It throws an `UnsupportedFormatError` for a later one, and another error for nonsense. */
function decoder<T>(current: ZodType<T>, format1: ZodType<T>): (value: unknown) => T {
  return (value) => {
    const { v, job } = (value ?? {}) as { v?: unknown; job?: unknown };
    if (typeof v !== 'number' || v < FORMAT_VERSION) return format1.parse(value);
    const { data } = current.safeParse(value);
    if (data) return data;
    throw new UnsupportedFormatError(typeof job === 'string' ? `The job ${job}` : 'A job');
  };
}

export const decodeJob = decoder(jobSchema, job1);
export const decodeListing = decoder<Listing | Listing1>(listingSchema, listing1);
export const decodeFileStatus = decoder(fileStatusSchema, fileStatus1);
export const decodeReject = decoder(rejectSchema, reject1);
export const decodeLease = decoder(leaseSchema, lease1);
export const decodeTask = decoder(fileTaskSchema, fileTask1);
export const decodeEvent = decoder(jobEventSchema, jobEvent1);
