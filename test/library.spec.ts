import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Logger as NestLogger } from '@nestjs/common';
import * as library from '#library';
import { MAIN, ROOT, until } from './support/cli-process.js';
import { jsonLines, records, texts } from './support/records.fixture.js';
import { World } from './support/world.js';

let world, account;
beforeAll(async () => {
  world = await World.start({ cosmos: { throttle: false } });
  account = { cosmosEndpoint: world.cosmos.endpoint, cosmosKey: world.cosmos.key, database: 'db' };
  world.cosmos.createContainer('db', 'seeded', { partitionKey: ['/id'] });
  world.cosmos.put('db', 'seeded', { id: 'a' });
});
afterAll(() => world.close());

function load(container, count) {
  world.write(`${container}/a.jsonl`, jsonLines(records(count, container)));
  return { ...account, source: join(world.folder, container), container, partitionKey: ['/pk'] };
}

it('runs two imports at once, and then reads their jobs and documents', async () => {
  const progress = [];
  const [one, two] = await Promise.all([
    library.importFiles({ ...load('one', 30), onProgress: (each) => progress.push(each) }),
    library.importFiles(load('two', 20)),
  ]);
  expect([one, two]).toMatchObject([
    { state: 'completed', created: 30 },
    { state: 'completed', created: 20 },
  ]);
  expect(progress.at(-1)).toMatchObject({ job: one.job, read: 30 });
  expect(world.stored('two')).toEqual(texts(records(20, 'two')));

  const job = { ...account, job: one.job };
  expect((await library.listJobs(account)).map(({ job }) => job).sort()).toEqual([one.job, two.job].sort());
  expect((await library.waitForJob({ ...job, files: true })).fileDetails).toMatchObject([
    { name: 'a.jsonl' },
  ]);
  expect(await library.verify(job)).toMatchObject({ ok: true, matched: 30 });
  expect(await library.limitJob({ ...job, maxRu: 500 })).toEqual({ job: one.job, maxRu: 500 });
  const [{ id, pk }] = records(1, 'one');
  const rows = [];
  const sql = 'SELECT VALUE c.id FROM c WHERE c.id = @id';
  for await (const row of library.query({
    ...account,
    container: 'one',
    sql,
    parameters: { id },
    partitionKey: pk,
  }))
    rows.push(row);
  expect(rows).toEqual([id]);
});

it.each([
  [{ partitonKey: ['/a'] }, 'There is no option "partitonKey". Did you mean partitionKey?'],
  [{ throughput: 450 }, 'throughput must be a multiple of 100 of 400 or more.'],
  [{ source: undefined }, 'Give source.'],
  [{ database: undefined }, 'Give database.'],
  [{ onProgress: true }, 'onProgress must be a function.'],
  [{ cosmosEndpoint: undefined }, 'Set cosmosEndpoint (with cosmosKey'],
  [{ container: 'seeded', partitionKey: undefined }, 'Say mode upsert'],
])('names the option that is wrong in %j', async (change, message) => {
  const error = await library.importFiles({ ...load('wrong', 1), ...change }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(library.UsageError);
  expect(error.message).toContain(message);
});

it('ends a call with the error of an async callback', async () => {
  const onProgress = () => Promise.reject(new Error('from the callback'));
  const options = { ...load('callback', 3000), maxRu: 400, progressIntervalMs: 10, onProgress };
  await expect(library.importFiles(options)).rejects.toThrow('from the callback');
});

it('leaves the logger of a Nest program around it as it was', async () => {
  const lines = [];
  NestLogger.overrideLogger({
    log: (line) => lines.push(line),
    warn() {},
    error: (line) => lines.push(line),
  });
  await library.importFiles(load('hosted', 1));
  new NestLogger('NestFactory').log('the host’s own');
  expect(lines).toEqual(['the host’s own']);
});

it('prints nothing, adds no signal handler, and lets the process end after success, failure and abort', async () => {
  const program = `
    import assert from 'node:assert';
    import { importFiles, query, runIngester, runTracker, AccessError, ImportAbortedError } from 'cosmos-ingest';
    const [good, slow, services] = JSON.parse(process.env.OPTIONS);
    assert.equal((await importFiles({ ...good, processes: 2 })).created, 10);
    await assert.rejects(importFiles({ ...good, cosmosKey: 'd3Jvbmc=' }), AccessError);
    const stop = new AbortController();
    const onProgress = ({ read }) => read > 0 && stop.abort();
    await assert.rejects(importFiles({ ...slow, maxRu: 400, signal: stop.signal, onProgress }), ImportAbortedError);
    for await (const row of query({ ...services, servicebusConnectionString: undefined, container: 'good', sql: 'SELECT * FROM c', pageSize: 1, buffer: true })) break;
    const signal = AbortSignal.timeout(1500);
    await Promise.all([runIngester({ ...services, signal }), runTracker({ ...services, signal })]);
    assert.equal(process.listenerCount('SIGINT') + process.listenerCount('SIGTERM'), 0);`;
  const services = { ...account, servicebusConnectionString: world.bus.connectionString };
  const env = {
    OPTIONS: JSON.stringify([load('good', 10), load('slow', 5000), services]),
    INGEST_MODE: 'not read',
  };
  const options = { cwd: ROOT, env, timeout: 90_000 };
  const output = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], options);
  expect(output).toEqual({ stdout: '', stderr: '' });
});

it('starts a service from its own main.ts, and adds up the metrics of its processes by job', async () => {
  const options = { ...load('served', 1), servicebusConnectionString: world.bus.connectionString };
  for (const name of 'abcdefgh') world.write(`served/${name}.jsonl`, jsonLines(records(5, name)));
  const { job } = await library.scan(options);
  const main = join(ROOT, 'dist/apps/ingester/src/main.js');
  const child = spawn(process.execPath, [main, '--processes', '2', '--concurrency', '1'], {
    cwd: world.folder,
    env: world.env,
  });
  let log = '';
  child.stderr.on('data', (text) => (log += text));
  const heal = world.cosmos.inject({ level: 'operation', container: 'served', status: 503 });
  try {
    const url = await until(() => /"url":"([^"]+)"/.exec(log)?.[1]);
    const scrape = async (line) => (await (await fetch(`${url}/metrics`)).text()).includes(line);
    await until(() => scrape(`cosmos_ingest_files_in_hand{job="${job}"} 2\n`));
    heal();
    await until(() => scrape(`cosmos_ingest_records_total{job="${job}",result="created"} 40\n`));
    expect(await scrape('cosmos_ingest_write_duration_seconds_bucket{le="0.005"}')).toBe(true);
    expect(await scrape('cosmos_ingest_write_duration_seconds_count 0\n')).toBe(false);
  } finally {
    child.kill('SIGTERM');
  }
  expect(await once(child, 'exit')).toEqual([0, null]);
});

describe('the command line', () => {
  async function run(args, stdout, close) {
    const child = spawn(process.execPath, ['--', MAIN, ...args], {
      cwd: world.folder,
      env: world.env,
      stdio: ['ignore', stdout, 'pipe'],
    });
    let stderr = '';
    child.stderr.on('data', (text) => (stderr += text));
    child[close]?.destroy();
    return { code: (await once(child, 'close'))[0], stderr };
  }
  const query = ['query', 'SELECT * FROM c', '--container', 'seeded'];

  (process.platform === 'linux' ? it : it.skip)('fails when its results cannot be written', async () => {
    for (const args of [query, ['--version']]) {
      expect(await run(args, openSync('/dev/full', 'w'))).toEqual({
        code: 1,
        stderr: expect.stringContaining('ENOSPC'),
      });
    }
  });

  it('is quiet about a closed pipe, and loads on without a stderr', async () => {
    expect(await run(query, 'pipe', 'stdout')).toEqual({ code: 0, stderr: '' });
    const args = ['import', load('unheard', 5).source, '--container', 'unheard', '--partition-key', '/pk'];
    expect((await run(args, 'ignore', 'stderr')).code).toBe(0);
    expect(world.stored('unheard')).toHaveLength(5);
  });

  it('stops at a slip in an env file', async () => {
    const { code, stderr } = await world.run([
      'status',
      '--env-file',
      world.write('slip.env', '\uFEFFINGEST_TYPE=a:number'),
    ]);
    expect([code, stderr]).toEqual([2, expect.stringContaining('INGEST_TYPES')]);
  });
});
