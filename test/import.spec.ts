import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { until } from './support/cli-process.js';
import { jsonLines, records, texts } from './support/records.fixture.js';
import { World } from './support/world.js';

const TARGET = ['--container', 'items', '--partition-key', '/pk'];

function scenario(title, body, options = { cosmos: { throttle: false, partitions: 3 } }) {
  test.concurrent(title, async () => {
    const world = await World.start(options);
    try {
      await body(world);
    } finally {
      await world.close();
    }
  });
}

scenario('stores the good lines, and gives the bad ones back to mend', async (world) => {
  const long = `{"pk":"no id","text":"${'é'.repeat(900)}"}`;
  const path = world.write(
    'in/a\u001b[31m.jsonl',
    `${jsonLines(records(2))}{"id":\n${long}\n{"id":"big","pk":1,"n":9007199254740993}`,
  );
  const { code, json } = await world.json(['import', 'in', ...TARGET]);
  expect(code).toBe(3);
  expect(json).toMatchObject({
    state: 'completed',
    files: 1,
    read: 5,
    created: 3,
    replaced: 0,
    skipped: 0,
    rejected: 2,
    unsafeNumbers: 1,
  });
  expect(json.requestCharge).toBe(world.cosmos.stats('db', 'items').requestCharge);
  expect(world.stored('items')).toEqual(['{"id":"big","pk":1,"n":9007199254740993}', ...texts(records(2))]);

  const listed = await world.run(['rejects', json.job]);
  expect(listed.stdout).toMatch(/^a\\u001b\[31m\.jsonl:3: .*\n {4}\{"id":\na\\u001b\[31m\.jsonl:4: .*no id/);
  const out = join(world.folder, 'mend.jsonl');
  expect((await world.run(['rejects', json.job, '--out', out], { cwd: '/' })).code).toBe(0);
  expect(readFileSync(out, 'utf8')).toBe(`{"id":\n${long}\n`);
  expect(await world.run(['rejects', json.job, '--out', path])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('new file'),
  });
});

scenario('names a wrong setting before any work starts', async (world) => {
  world.write('a.jsonl', jsonLines(records(1)));
  world.write('vars.env', 'INGEST_THROUGHPUT=lots\n');
  const requests = world.cosmos.record();
  const cases = [
    [['--no-such-flag'], {}, '--no-such-flag'],
    [['--env-file', 'vars.env'], {}, 'INGEST_THROUGHPUT must be'],
    [['--env-file', 'missing.env'], {}, '--env-file'],
    [['--generate-id', '--id-field', 'n'], {}, '--generate-id'],
    [[], { COSMOS_ENDPOINT: undefined }, 'COSMOS_ENDPOINT'],
  ];
  for (const [args, env, name] of cases) {
    expect(await world.run(['import', 'a.jsonl', ...TARGET, ...args], { env })).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(name),
    });
  }
  expect(requests).toEqual([]);
  const refused = await world.json(['import', 'a.jsonl', ...TARGET], { env: { COSMOS_KEY: 'd3Jvbmc=' } });
  expect([refused.code, refused.json.error]).toEqual([1, expect.stringMatching(/401.*COSMOS_KEY/)]);
});

scenario(
  'goes on from its checkpoint after kill -9, and from the very record after SIGTERM',
  async (world) => {
    const list = records(6000).map(({ pk, n }) => ({ pk, n }));
    world.write('a.jsonl', jsonLines(list));
    const command = ['import', 'a.jsonl', ...TARGET, '--generate-id'];
    const checkpoint = () => world.statusDocuments('file')[0]?.tasks.whole.checkpoint?.counts.read ?? 0;
    const stats = () => world.cosmos.stats('db', 'items');

    const killed = world.spawn([...command, '--max-ru', '1000']);
    await until(() => checkpoint() > 200 && stats().documents > checkpoint() + 20);
    await killed.kill('SIGKILL');
    const repeated = stats().documents - checkpoint();

    const stopped = world.spawn(command);
    const before = stats().documents;
    await until(() => stats().documents > before + 50);
    expect(await stopped.kill('SIGTERM')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('same command again'),
    });
    expect(checkpoint()).toBe(stats().documents);

    const { code, json } = await world.json([...command, '--max-ru', 'none']);
    expect([code, json.read, json.created + json.replaced]).toEqual([0, 6000, 6000]);
    // A request may have been on its way at the moment of the kill.
    expect(stats().operations - 6000).toBe(json.replaced);
    expect(Math.abs(json.replaced - repeated)).toBeLessThan(100);
    expect(
      texts(
        world
          .stored('items')
          .map(JSON.parse)
          .map(({ pk, n }) => ({ pk, n })),
      ),
    ).toEqual(texts(list));
  },
);

scenario('--processes shares the files among processes, and limit changes the cap mid-run', async (world) => {
  const parts = [...'abcdef'].map((name) => records(500, name));
  parts.forEach((part, index) => world.write(`in/${index}.jsonl`, jsonLines(part)));
  const run = world.json([
    'import',
    'in',
    ...TARGET,
    '--processes',
    '2',
    '--concurrency',
    '1',
    '--max-ru',
    '100',
  ]);
  await until(() => world.statusDocuments('worker').length === 2);
  const [{ job }] = world.statusDocuments('job');
  expect((await world.json(['limit', job, 'none'])).json).toEqual({ job, maxRu: null });
  expect(await run).toMatchObject({ code: 0, json: { files: 6, created: 3000, replaced: 0 } });
  expect(new Set(world.statusDocuments('file').map((file) => file.tasks.whole.worker)).size).toBe(2);
  expect(world.stored('items')).toEqual(texts(parts.flat()));
});

scenario('works end to end against @vercel/cosmosdb-server', async (world) => {
  const server = createRequire(import.meta.url)('@vercel/cosmosdb-server').createHttpServer({
    keepAlive: true,
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `http://127.0.0.1:${server.address().port}`;
  try {
    world.env.COSMOS_ENDPOINT = endpoint;
    const parts = [...'abc'].map((name) => records(150, name));
    parts.forEach((part, index) => world.write(`in/${index}.jsonl`, `${jsonLines(part)}oops\n`));
    const { json } = await world.json(['scan', 'in', ...TARGET]);
    world.spawn(['ingester']);
    world.spawn(['tracker']);
    expect(await world.json(['status', json.job, '--wait'])).toMatchObject({
      code: 3,
      json: { files: 3, read: 453, created: 450, rejected: 3 },
    });
    const again = await world.json(['import', 'in', ...TARGET, '--mode', 'create']);
    expect(again.json).toMatchObject({ state: 'completed', created: 0, skipped: 450 });

    const reply = await fetch(`${endpoint}/dbs/db/colls/items/docs`, {
      headers: { 'x-ms-max-item-count': '1000' },
    });
    expect(texts((await reply.json()).Documents.map(({ id, pk, n }) => ({ id, pk, n })))).toEqual(
      texts(parts.flat()),
    );
  } finally {
    server.close().closeAllConnections();
  }
});
