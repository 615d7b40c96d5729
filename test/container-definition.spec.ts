import { azCommands } from '#cosmos';
import { importFiles, plan } from '#library';
import { SILENT } from '#runtime';
import { startCosmos } from '#sandbox';
import { World } from './support/world.js';

const vector = { path: '/v', dataType: 'float32', dimensions: 3, distanceFunction: 'cosine' };
const DEFINITION = {
  partitionKey: { paths: ['/pk'], kind: 'Hash', version: 2 },
  defaultTtl: 3600,
  uniqueKeyPolicy: { uniqueKeys: [{ paths: ['/email'] }] },
  vectorEmbeddingPolicy: { vectorEmbeddings: [vector] },
  indexingPolicy: {
    includedPaths: [{ path: '/*' }],
    excludedPaths: [{ path: '/v/*' }],
    vectorIndexes: [{ path: '/v', type: 'flat' }],
  },
};
/** With the wrapper, the nulls and the bookkeeping that `az` adds. */
const AS_AZ_SHOWS_IT = {
  id: '/subscriptions/0/resourceGroups/g',
  options: null,
  resource: {
    ...DEFINITION,
    id: 'elsewhere',
    _self: 'dbs/a/colls/b/',
    rid: 'b',
    analyticalStorageTtl: null,
    partitionKey: { ...DEFINITION.partitionKey, systemKey: null },
    indexingPolicy: {
      ...DEFINITION.indexingPolicy,
      includedPaths: [{ path: '/*', indexes: null }],
      compositeIndexes: null,
    },
  },
};

let world, load;
let files = 0;
beforeAll(async () => {
  world = await World.start({ cosmos: { throttle: false } });
  const source = world.write('a.jsonl', '{"id":"a","pk":"a"}\n');
  load = { cosmosEndpoint: world.cosmos.endpoint, cosmosKey: world.cosmos.key, database: 'db', source };
});
afterAll(() => world.close());

function withDefinition(container, definition) {
  const text = typeof definition === 'string' ? definition : JSON.stringify(definition);
  return { ...load, container, containerDefinition: world.write(`${files++}.json`, text) };
}

it('creates the container from what az prints, and prices the load', async () => {
  const options = withDefinition('made', `\ufeff${JSON.stringify(AS_AZ_SHOWS_IT)}`);
  const warnings = [];
  const logger = { ...SILENT, warn: (message) => warnings.push(message) };
  const { cost, requestCharge } = await importFiles({ ...options, autoscale: 1000, logger });
  expect(world.cosmos.definition('db', 'made')).toMatchObject({ ...DEFINITION, id: 'made' });
  expect(JSON.stringify(world.cosmos.definition('db', 'made'))).not.toContain('null');
  expect(warnings).toEqual([]);
  expect(cost.basis).toBe('autoscale');
  expect(cost.dollars * 1e6).toBeCloseTo(requestCharge / 30, 4);
});

it('leaves a container that exists as it is, and tells what differs', async () => {
  world.cosmos.createContainer('db', 'there', { partitionKey: '/pk', defaultTtl: 60 });
  const before = world.cosmos.definition('db', 'there');
  const options = withDefinition('there', DEFINITION);
  const warnings = [];
  const logger = { ...SILENT, warn: (message) => warnings.push(message) };
  expect((await importFiles({ ...options, logger, price: 2 })).cost).toMatchObject({
    basis: 'given',
    dollarsPerMillionRu: 2,
  });
  expect(world.cosmos.definition('db', 'there')).toBe(before);
  expect(warnings).toEqual([
    expect.stringMatching(/live: 60 s \(defined: 3600 s\); unique keys: none \(defined: \/email\).*vectors/),
  ]);
  expect((await plan(options)).warnings).toContain(warnings[0]);
  await expect(importFiles(withDefinition('there', { partitionKey: { paths: ['/other'] } }))).rejects.toThrow(
    'is keyed on /pk',
  );
});

it.each([
  ['{', 'is not JSON'],
  ['[]', "not a container's definition"],
  [{ indexingMode: 'none' }, 'has none of'],
  [{ ...DEFINITION, defaultTTL: 5 }, 'Did you mean "defaultTtl"'],
  [{ indexingPolicy: { excludePaths: [] } }, 'Did you mean "excludedPaths"'],
  [{ partitionKey: '/pk' }, 'partitionKey'],
  [{ ...DEFINITION, defaultTtl: 0 }, 'Cosmos DB refused the new container'],
])('refuses the definition %j', async (definition, message) => {
  await expect(importFiles(withDefinition('bad', definition))).rejects.toThrow(message);
  expect(() => world.stored('bad')).toThrow('Not Found');
});

it('does not defer an index that the definition needs', async () => {
  const { partitionKey, defaultTtl } = DEFINITION;
  for (const definition of [
    { ...DEFINITION, defaultTtl: undefined },
    { partitionKey, defaultTtl },
  ])
    await expect(importFiles({ ...withDefinition('bad', definition), deferIndex: true })).rejects.toThrow(
      'cannot be used',
    );
  expect(() => world.stored('bad')).toThrow('Not Found');
});

it('puts the definition into the command that an Entra ID user must run', () => {
  const container = { database: 'db', container: 'c', keyPaths: ['/pk'], definition: DEFINITION };
  expect(azCommands('https://a.example', container, false)[0]).toMatch(
    /--idx '.*' --ttl 3600 --unique-key-policy '.*' --vector-embeddings '/,
  );
});

const indexed = (more) => ({ indexingPolicy: { ...DEFINITION.indexingPolicy, ...more } });
const vectors = (more) => ({ vectorEmbeddingPolicy: { vectorEmbeddings: [{ ...vector, ...more }] } });
it.each([
  [indexed({ excludedPaths: [{ path: '/v' }] }), 'must end in'],
  [indexed({ excludedPaths: [{ path: '/*' }] }), 'twice'],
  [indexed({ indexingMode: 'lazy' }), 'consistent or none'],
  [indexed({ compositeIndexes: [[{ path: '/a' }]] }), '2 to 8'],
  [indexed({ fullTextIndexes: [{ path: '/t' }] }), 'not in the full-text policy'],
  [vectors({ path: '/w' }), 'not in the vector embedding policy'],
  [vectors({ path: '/v/*' }), 'no wildcard'],
  [vectors({ dimensions: 506 }), 'at most 505'],
  [vectors({ dataType: 'float64' }), 'data type'],
  [{ uniqueKeyPolicy: { uniqueKeys: [{ paths: ['email'] }] } }, 'not valid'],
])('the sandbox refuses %j', (change, message) => {
  expect(() => world.cosmos.createContainer('db', 'bad', { ...DEFINITION, ...change })).toThrow(message);
});

it('plans for shared throughput, which takes no vectors, and for a serverless account', async () => {
  world.cosmos.createDatabase('shared', 12_000);
  expect(() => world.cosmos.createContainer('shared', 'bad', DEFINITION)).toThrow('cannot share');
  world.cosmos.createContainer('shared', 'c', { partitionKey: '/pk' });
  const { stdout } = await world.run(['plan', 'a.jsonl', '--database', 'shared', '--container', 'c']);
  expect(stdout).toContain('under $0.01 at the list price of manual throughput');
  expect(stdout).toMatch(
    /sql database throughput update .* --name shared --throughput 20000\n[^]* --throughput 12000\n/,
  );

  const serverless = await startCosmos({ serverless: true });
  const options = { ...load, cosmosEndpoint: serverless.endpoint, cosmosKey: serverless.key };
  const { estimate } = await plan({ ...options, container: 'c', partitionKey: ['/pk'] }).finally(() =>
    serverless.close(),
  );
  expect([estimate.cost.basis, estimate.scaling]).toEqual(['serverless', undefined]);
});
