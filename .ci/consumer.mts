// A user's program. .ci/package compiles and runs it outside the checkout, against the installed package.
import assert from 'node:assert/strict';
import { importFiles, query, UsageError, type JobSummary } from 'cosmos-ingest';

const [source, records] = process.argv.slice(2);
const target = {
  cosmosEndpoint: process.env.COSMOS_ENDPOINT,
  cosmosKey: process.env.COSMOS_KEY,
  database: 'shop',
  container: 'typed',
};

const summary: JobSummary = await importFiles({
  ...target,
  source,
  partitionKey: ['/customer'],
  throughput: 10_000,
  maxRu: '100%',
  requestTimeout: 20_000,
  types: { customer: 'string' },
  onProgress: ({ read }) => assert.ok(read <= Number(records)),
});
assert.equal(summary.created, Number(records));

const counts: number[] = [];
for await (const count of query<number>({ ...target, sql: 'SELECT VALUE COUNT(1) FROM c' }))
  counts.push(count);
assert.deepEqual(counts, [Number(records)]);

// @ts-expect-error There is no such mode.
await assert.rejects(importFiles({ ...target, source, mode: 'overwrite' }), UsageError);
// @ts-expect-error It is an option of scan.
await assert.rejects(importFiles({ ...target, source, watch: '1m' }), UsageError);
