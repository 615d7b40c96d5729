import { z } from 'zod';
import type { PartitionKeyDefinition } from '#contracts';
import { messageOf, printable, UsageError } from '#runtime';
import { nearest } from '#settings';

const paths = z.array(z.looseObject({ path: z.string() }));

/** Only what we look into is checked here. The service judges the rest. */
const definitionSchema = z
  .object({
    partitionKey: z.object({
      paths: z.array(z.string().startsWith('/')).min(1).max(3),
      kind: z.enum(['Hash', 'MultiHash']).optional(),
      version: z.literal([1, 2]).optional(),
    }),
    indexingPolicy: z
      .looseObject({
        indexingMode: z.string(),
        automatic: z.boolean(),
        includedPaths: paths,
        excludedPaths: paths,
        compositeIndexes: z.array(paths),
        spatialIndexes: paths,
        vectorIndexes: paths,
        fullTextIndexes: paths,
      })
      .partial(),
    defaultTtl: z.int(),
    uniqueKeyPolicy: z.object({ uniqueKeys: z.array(z.object({ paths: z.array(z.string()) })) }),
    vectorEmbeddingPolicy: z.looseObject({ vectorEmbeddings: paths }),
    fullTextPolicy: z.looseObject({ fullTextPaths: paths.optional() }),
    computedProperties: z.array(z.looseObject({})),
    conflictResolutionPolicy: z.looseObject({}),
    geospatialConfig: z.looseObject({}),
    changeFeedPolicy: z.looseObject({}),
    clientEncryptionPolicy: z.looseObject({}),
    analyticalStorageTtl: z.int(),
  })
  .partial();

/** What a container is created with, apart from its name and throughput, in the REST API's shape. */
export type ContainerDefinition = z.infer<typeof definitionSchema>;

const PROPERTIES = Object.keys(definitionSchema.shape);

/** `az` prints null for what is not set, where the REST API wants nothing. */
function withoutNulls(_name: string, value: unknown): unknown {
  return value ?? undefined;
}

/** The settings among all that the service says of a container. */
export function definitionIn(resource: object): ContainerDefinition {
  const settings = Object.entries(resource).filter(([name]) => PROPERTIES.includes(name));
  return JSON.parse(JSON.stringify(Object.fromEntries(settings)), withoutNulls) as ContainerDefinition;
}

/**
 * Reads a definition as the REST API, `az cosmosdb sql container show` or Resource Manager gives it.
 *
 * @param origin Names the text in a `UsageError`.
 */
export function parseDefinition(text: string, origin: string): ContainerDefinition {
  const refusal = (fault: string): UsageError => new UsageError(printable(`${origin} ${fault}`));
  let value: { resource?: object; properties?: { resource?: object } } | undefined;
  try {
    value = JSON.parse(text, withoutNulls) as typeof value;
  } catch (error) {
    throw refusal(`is not JSON in UTF-8: ${messageOf(error)}`);
  }
  const resource = value?.properties?.resource ?? value?.resource ?? value ?? {};
  const parsed = definitionSchema.safeParse(resource);
  if (!parsed.success) {
    const [{ path, message }] = parsed.error.issues;
    throw refusal(
      `is not a container's definition. ${[path.join('.'), message].filter(Boolean).join(': ')}.`,
    );
  }
  const checkSpelling = (object: object, known: string[]): void => {
    for (const name of Object.keys(object)) {
      const meant = nearest(name, known) ?? name;
      if (meant !== name) throw refusal(`has "${name}", which would be ignored. Did you mean "${meant}"?`);
    }
  };
  checkSpelling(resource, PROPERTIES);
  const policyProperties = Object.keys(definitionSchema.shape.indexingPolicy.unwrap().shape);
  checkSpelling(parsed.data.indexingPolicy ?? {}, policyProperties);
  if (Object.keys(parsed.data).length === 0)
    throw refusal(`is not a container's definition: it has none of ${PROPERTIES.slice(0, 5).join(', ')}.`);
  return parsed.data;
}

/** The key that a container is created with. A definition's key keeps its kind and its version, which is 1 unless it says. */
export function newPartitionKey(
  paths: string[],
  { partitionKey }: ContainerDefinition = {},
): PartitionKeyDefinition {
  const defined = partitionKey?.paths.join() === paths.join() ? partitionKey : undefined;
  const kind = defined?.kind ?? (paths.length > 1 ? 'MultiHash' : 'Hash');
  return { paths, kind, version: defined?.version ?? (defined && kind === 'Hash' ? 1 : 2) };
}
