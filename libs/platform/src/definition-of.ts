import { readFileSync } from 'node:fs';
import { parseDefinition, type ContainerDefinition } from '#cosmos';
import { messageOf, UsageError } from '#runtime';
import type { Settings } from '#settings';

export function definitionOf({ containerDefinition: path }: Settings): ContainerDefinition | undefined {
  if (path === undefined) return undefined;
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new UsageError(`--container-definition cannot be read: ${messageOf(error)}`);
  }
  // The decoder drops a byte-order mark.
  return parseDefinition(new TextDecoder().decode(bytes), '--container-definition');
}
