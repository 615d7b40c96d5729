import { Field } from './json/field.js';
import { isPresent, jsonOf, scanRecord } from './json/scanner.js';
import type { Doc } from './record.js';

const root = new Field();
const ttl = root.watch(['ttl']);

/** Whether the document asks to expire. A `ttl` of -1 asks for the opposite. */
export function hasTtl({ body }: Pick<Doc, 'body'>): boolean {
  return scanRecord(body, root) && isPresent(ttl) && /^[1-9]/.test(jsonOf(ttl));
}

/**
 * What becomes of records that have a `ttl`.
 *
 * @param usesTtl Whether the container has time to live switched on, if that is known.
 */
export function ttlNotice(usesTtl: boolean | undefined): string {
  const restart = 'the time starts again when each is written';
  if (usesTtl) return `Records have a ttl, so they will expire; ${restart}.`;
  return usesTtl === undefined
    ? `Records have a ttl. They will expire if the container has time to live switched on; ${restart}.`
    : `Records have a ttl, but will not expire while the container has time to live switched off. For the day it is switched on, ${restart}.`;
}
