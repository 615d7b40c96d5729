import { printable } from '#runtime';
import type { ContainerDefinition } from './definition.js';

type Entry = Record<string, unknown>;

/** The service leaves it out of every index, whether or not it was asked to. */
const ETAG_PATH = /^\/"?_etag"?\/\?$/;

function listed<T>(items: T[] = [], show: (item: T) => string): string {
  return items.map(show).sort().join(', ') || 'none';
}

/** Paths are case-sensitive, and the words that go with them are not. */
function entry({ path, ...rest }: Entry, ...names: string[]): string {
  return [path, ...names.map((name) => String(rest[name]).toLowerCase())].join(' ');
}

function ttlOf({ defaultTtl }: ContainerDefinition): string {
  return defaultTtl === undefined ? 'off' : defaultTtl === -1 ? 'on, with no default' : `${defaultTtl} s`;
}

/** What decides which documents are accepted, how long they live and what they cost, free of the service's defaults. */
function aspectsOf(definition: ContainerDefinition): Record<string, string> {
  const { indexingPolicy: policy = {}, uniqueKeyPolicy, vectorEmbeddingPolicy, fullTextPolicy } = definition;
  const pathsIn = (entries: { path: string }[] = []): string =>
    listed(
      entries.filter(({ path }) => path !== '/*' && !ETAG_PATH.test(path)),
      ({ path }) => path,
    );
  const isOptIn = policy.excludedPaths?.some(({ path }) => path === '/*');
  const mode = policy.indexingMode?.toLowerCase() ?? 'consistent';
  return {
    'time to live': ttlOf(definition),
    'unique keys': listed(uniqueKeyPolicy?.uniqueKeys, ({ paths }) => paths.toSorted().join('+')),
    indexing: mode === 'none' ? mode : `${mode}, of ${isOptIn ? 'chosen' : 'all'} paths`,
    'included paths': pathsIn(policy.includedPaths),
    'excluded paths': pathsIn(policy.excludedPaths),
    'composite indexes': listed(policy.compositeIndexes, (parts) =>
      parts.map((part) => entry({ order: 'ascending', ...part }, 'order')).join(' + '),
    ),
    'spatial indexes': pathsIn(policy.spatialIndexes),
    'vector indexes': listed(policy.vectorIndexes, (index) => entry(index, 'type')),
    vectors: listed(vectorEmbeddingPolicy?.vectorEmbeddings, (vector) =>
      entry(
        { dataType: 'float32', distanceFunction: 'cosine', ...vector },
        'dimensions',
        'dataType',
        'distanceFunction',
      ),
    ),
    'full-text paths': pathsIn(fullTextPolicy?.fullTextPaths),
    'full-text indexes': pathsIn(policy.fullTextIndexes),
    'computed properties': listed(definition.computedProperties, ({ name }) => String(name)),
  };
}

/** Says how a container that exists differs from the definition that it would have been created with, if it does. */
export function definitionNotice(
  { container, definition: actual }: { container: string; definition: ContainerDefinition },
  wanted?: ContainerDefinition,
): string | undefined {
  if (!wanted) return undefined;
  const [has, asked] = [actual, wanted].map(aspectsOf);
  const differences = Object.keys(has)
    .filter((aspect) => has[aspect] !== asked[aspect])
    .map((aspect) => `${aspect}: ${has[aspect]} (defined: ${asked[aspect]})`);
  if (differences.length === 0) return undefined;
  return printable(
    `The container ${container} exists and stays as it is, although it differs from the definition in ${differences.join('; ')}.`,
  );
}
