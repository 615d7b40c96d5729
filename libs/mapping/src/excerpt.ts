import { LIMITS } from './limits.js';

/** The start of a record, as text. Streaming leaves out a character that the cut goes through. */
export function excerptOf(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes.subarray(0, LIMITS.excerptBytes), { stream: true });
}
