/** What the service refuses in a container's definition. */
import { isTtl } from './document.js';
import { CosmosError } from './exchange.js';
import type { ContainerResource } from './resources.js';

const PLAIN_PATH = /^(\/("[^"]+"|[^/*?[\]"]+))+$/;
const INDEX_PATH = /^(\/("[^"]+"|\[\]|[^/*?[\]"]+))*\/[*?]$/;
const MOST = { uniqueKeys: 10, uniquePaths: 16, compositePaths: 8 };
const MOST_DIMENSIONS: Record<string, number> = { flat: 505, quantizedflat: 4096, diskann: 4096 };

function demand(condition: unknown, message: string): void {
  if (!condition) throw new CosmosError(400, message);
}

function isOneOf(value: unknown, ...choices: string[]): boolean {
  return typeof value === 'string' && choices.includes(value.toLowerCase());
}

function areDistinct(entries: { path: string }[]): boolean {
  return new Set(entries.map(({ path }) => path)).size === entries.length;
}

function checkIndexing({ indexingPolicy, defaultTtl }: ContainerResource): void {
  const {
    indexingMode,
    automatic,
    includedPaths = [],
    excludedPaths = [],
    compositeIndexes = [],
  } = indexingPolicy;
  const paths = [...includedPaths, ...excludedPaths];
  // New containers cannot choose lazy indexing.
  demand(isOneOf(indexingMode, 'consistent', 'none'), 'The indexing mode must be consistent or none.');
  if (isOneOf(indexingMode, 'none')) {
    demand(
      !automatic && paths.length + compositeIndexes.length === 0 && defaultTtl === undefined,
      'Indexing mode none allows no automatic indexing, no paths and no defaultTtl.',
    );
    return;
  }
  for (const { path } of paths)
    demand(INDEX_PATH.test(path), `The indexing path ${path} must end in /? or /*.`);
  demand(areDistinct(paths), 'The indexing policy names a path twice.');
  demand(
    paths.some(({ path }) => path === '/*'),
    'The policy must include or exclude the path /*.',
  );
  for (const parts of compositeIndexes) {
    demand(
      parts.length >= 2 && parts.length <= MOST.compositePaths && areDistinct(parts),
      `A composite index has 2 to ${MOST.compositePaths} different paths.`,
    );
    for (const { path, order = 'ascending' } of parts) {
      demand(!/[*?]/.test(path) && path.startsWith('/'), `The composite path ${path} is not valid.`);
      demand(isOneOf(order, 'ascending', 'descending'), 'An order is ascending or descending.');
    }
  }
}

function checkUniqueKeys({ uniqueKeyPolicy }: ContainerResource): void {
  const keys = uniqueKeyPolicy?.uniqueKeys ?? [];
  demand(keys.length <= MOST.uniqueKeys, `A container has at most ${MOST.uniqueKeys} unique keys.`);
  for (const { paths } of keys) {
    demand(
      paths.length >= 1 && paths.length <= MOST.uniquePaths,
      `A unique key has 1 to ${MOST.uniquePaths} paths.`,
    );
    for (const path of paths) demand(PLAIN_PATH.test(path), `The unique key path ${path} is not valid.`);
  }
}

function checkVectors({ vectorEmbeddingPolicy, indexingPolicy }: ContainerResource): void {
  const vectors = vectorEmbeddingPolicy?.vectorEmbeddings ?? [];
  const { vectorIndexes = [] } = indexingPolicy;
  demand(areDistinct(vectors) && areDistinct(vectorIndexes), 'A vector path is named twice.');
  for (const { path, dataType, dimensions, distanceFunction } of vectors) {
    demand(PLAIN_PATH.test(path), `The vector path ${path} may hold no wildcard and no array.`);
    demand(isOneOf(dataType, 'float32', 'float16', 'int8', 'uint8'), 'The vector data type is not valid.');
    demand(
      isOneOf(distanceFunction, 'cosine', 'dotproduct', 'euclidean'),
      'The distance function is not valid.',
    );
    demand(Number.isInteger(dimensions) && dimensions >= 1, 'A vector needs its number of dimensions.');
  }
  for (const { path, type } of vectorIndexes) {
    const vector = vectors.find((candidate) => candidate.path === path);
    demand(vector, `The vector index ${path} is not in the vector embedding policy.`);
    demand(
      isOneOf(type, ...Object.keys(MOST_DIMENSIONS)),
      'A vector index is flat, quantizedFlat or diskANN.',
    );
    const most = MOST_DIMENSIONS[type.toLowerCase()];
    demand(vector!.dimensions <= most, `A ${type} index takes at most ${most} dimensions.`);
  }
}

function checkFullText({
  fullTextPolicy,
  indexingPolicy: { fullTextIndexes = [] },
}: ContainerResource): void {
  const paths = (fullTextPolicy?.fullTextPaths ?? []).map(({ path }) => path);
  for (const { path } of fullTextIndexes)
    demand(paths.includes(path), `The full-text index ${path} is not in the full-text policy.`);
}

export function checkDefinition(resource: ContainerResource): ContainerResource {
  const { defaultTtl } = resource;
  demand(defaultTtl === undefined || isTtl(defaultTtl), 'The defaultTtl is out of range.');
  for (const check of [checkIndexing, checkUniqueKeys, checkVectors, checkFullText]) check(resource);
  return resource;
}
