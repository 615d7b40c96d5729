import type { KeyValue, PartitionKeyDefinition } from '#contracts';
import { canonicalJson } from '#cosmos';
import { UsageError } from '#runtime';

/** What a user typed, as JSON text: unchanged if it is JSON, so that no digit is lost, and else as a string. */
function asJson(typed: string): string {
  try {
    JSON.parse(typed);
    return typed.trim();
  } catch {
    return JSON.stringify(typed);
  }
}

/** From `name=value` or `@name=value`. */
export function parseParameters(pairs: readonly string[] = []): Map<string, string> {
  const parameters = new Map<string, string>();
  for (const pair of pairs) {
    const [, name, value] = /^@?(\w+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined) throw new UsageError(`--param must be NAME=VALUE, not "${pair}".`);
    if (parameters.has(`@${name}`)) throw new UsageError(`--param gives @${name} twice.`);
    parameters.set(`@${name}`, asJson(value));
  }
  return parameters;
}

/** From one value, or from an array with the first levels of a hierarchical key. */
export function parseKey(typed: string, { paths }: PartitionKeyDefinition): KeyValue[] {
  const json = asJson(typed);
  const value: unknown = JSON.parse(json);
  const key: unknown[] = Array.isArray(value) ? value : [value];
  if (
    key.length === 0 ||
    key.length > paths.length ||
    key.some((level) => level && typeof level === 'object')
  ) {
    const levels = paths.length > 1 ? `, or an array of up to ${paths.length} of them` : '';
    throw new UsageError(
      `--partition-key must be a string, number, boolean or null${levels}: the key is ${paths.join()}.`,
    );
  }
  if (canonicalJson(json) !== canonicalJson(JSON.stringify(value))) {
    throw new UsageError(
      '--partition-key has a number that no key can hold exactly. If it is text, put it in double quotes.',
    );
  }
  return key as KeyValue[];
}
