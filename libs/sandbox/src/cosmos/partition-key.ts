import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { isObject, parseJson, CosmosError } from './exchange.js';
import type { KeyDefinition } from './resources.js';

/** One value per level. An absent value is `{}`. */
export type Key = unknown[];

const require = createRequire(import.meta.url);

/**
 * The sandbox judges the writer's routing, so it hashes with the SDK's code and none of ours.
 * The SDK does not export these functions, hence the file paths.
 */
function sdkFunction<T>(file: string, name: string): T {
  const root = dirname(require.resolve('@azure/cosmos/package.json'));
  return (require(join(root, 'dist/commonjs/utils/hashing', file)) as Record<string, T>)[name];
}

export function pathSteps(path: string): string[] {
  return [...path.matchAll(/\/(?:"([^"]*)"|([^/]+))/g)].map(([, quoted, plain]) => quoted ?? plain);
}

export function valueAt(document: unknown, steps: string[]): unknown {
  let value = document;
  for (const step of steps) value = isObject(value) && Object.hasOwn(value, step) ? value[step] : undefined;
  return value;
}

/** How one container finds, checks and hashes partition keys. */
export class KeyScheme {
  readonly paths: string[][];
  /** The effective partition key: the hex string that ranges are bounded by. */
  readonly hash: (key: Key) => string;
  private readonly v1: boolean;

  constructor({ paths, kind = 'Hash', version }: KeyDefinition) {
    const levels =
      Array.isArray(paths) && paths.every((path) => /^(\/[^/*?]+)+$/.test(path)) ? paths.length : 0;
    const valid =
      kind === 'MultiHash' ? levels >= 1 && levels <= 3 && version === 2 : kind === 'Hash' && levels === 1;
    if (!valid)
      throw new CosmosError(
        400,
        'A partition key is one Hash path, or up to three MultiHash paths with version 2.',
      );
    this.paths = paths.map(pathSteps);
    this.v1 = version !== 2;
    if (kind === 'MultiHash') this.hash = sdkFunction('multiHash.js', 'hashMultiHashPartitionKey');
    else if (this.v1) this.hash = sdkFunction('v1.js', 'hashV1PartitionKey');
    else this.hash = sdkFunction('v2.js', 'hashV2PartitionKey');
  }

  of(document: unknown): Key {
    return this.paths.map((steps) => {
      const value = valueAt(document, steps);
      return value === undefined ? {} : value;
    });
  }

  /** Reads the key of a header or an operation. Only a query may give a `prefix` of a hierarchical key. */
  parse(text: unknown, prefix = false): Key {
    const key = typeof text === 'string' ? parseJson(text) : undefined;
    if (!Array.isArray(key))
      throw new CosmosError(400, 'The partition key must be a string that holds a JSON array.');
    if (key.length > this.paths.length || key.length < (prefix ? 1 : this.paths.length)) {
      throw new CosmosError(400, 'The partition key has other components than the container defines.', 1001);
    }
    const limit = this.v1 ? 101 : 2048;
    for (const value of key as Key) {
      if (typeof value === 'string' && Buffer.byteLength(value) > limit) {
        throw new CosmosError(400, `The partition key value is longer than ${limit} bytes.`);
      }
      if (typeof value === 'object' && value !== null && JSON.stringify(value) !== '{}') {
        throw new CosmosError(400, 'A partition key value cannot be an object or an array.');
      }
    }
    return key;
  }

  /** The effective partition key that lies `fraction` of the way through the hash space. */
  boundary(fraction: number): string {
    if (fraction === 0) return '';
    if (fraction === 1) return 'FF';
    if (!this.v1)
      return BigInt(Math.floor(fraction * 2 ** 126))
        .toString(16)
        .toUpperCase()
        .padStart(32, '0');
    const encode = sdkFunction<(hash: number) => Uint8Array>(
      'encoding/number.js',
      'writeNumberForBinaryEncodingBigInt',
    );
    return Buffer.from(encode(Math.floor(fraction * 2 ** 32)))
      .toString('hex')
      .toUpperCase();
  }
}
