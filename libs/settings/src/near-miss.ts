import { UsageError } from '#runtime';
import { flagOf, SETTINGS, variableOf, type SettingName } from './schema.js';

const PREFIX = /^(INGEST|COSMOS|SERVICEBUS|AZURE_STORAGE)_/i;

function editDistance(one: string, other: string): number {
  let row = Array.from({ length: other.length + 1 }, (_, index) => index);
  for (let at = 0; at < one.length; at++) {
    const next = [at + 1];
    for (let index = 0; index < other.length; index++)
      next.push(Math.min(next[index] + 1, row[index + 1] + 1, row[index] + Number(one[at] !== other[index])));
    row = next;
  }
  return row[other.length];
}

/** The candidate that `typed` is a slip for, if any. Case and separators do not count. */
export function nearest(typed: string, candidates: readonly string[]): string | undefined {
  const bare = (name: string): string => name.replace(/[_-]/g, '').toLowerCase();
  const allowed = typed.replace(PREFIX, '').length < 6 ? 1 : 2;
  return candidates
    .map((candidate) => ({ candidate, distance: editDistance(bare(typed), bare(candidate)) }))
    .filter(({ distance }) => distance <= allowed)
    .sort((a, b) => a.distance - b.distance)[0]?.candidate;
}

/** Refuses a variable of an env file that looks like a slip for a setting which the file lacks. */
export function checkVariables(names: readonly string[], file: string): void {
  const meanings = new Map<string, SettingName>();
  for (const name of Object.keys(SETTINGS) as SettingName[]) {
    // A setting with a variable of its own, such as COSMOS_DATABASE, is easily taken to follow the rule.
    const regular = `INGEST_${flagOf(name).slice(2).replaceAll('-', '_').toUpperCase()}`;
    if (!meanings.has(regular)) meanings.set(regular, name);
    meanings.set(variableOf(name), name);
  }
  for (const typed of names.filter((name) => PREFIX.test(name))) {
    const meant = meanings.get(nearest(typed, [...meanings.keys()]) ?? '');
    if (meant && !names.includes(variableOf(meant)))
      throw new UsageError(
        `${typed} in ${file} is not a setting. Did you mean ${variableOf(meant)} (${flagOf(meant)})?`,
      );
  }
}
