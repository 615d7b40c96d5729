import { renameSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { forgetJob, forgetOlderThan } from '#jobs';
import { until } from './support/cli-process.js';
import { withPipeline } from './support/pipeline.fixture.js';
import { jsonLines, records, texts } from './support/records.fixture.js';
import { World } from './support/world.js';

const scenario = (title, body, options) => test.concurrent(title, withPipeline(body, options));
const version = (count, mark, prefix) => records(count, prefix).map((record) => ({ ...record, mark }));
const TARGET = ['--container', 'items', '--partition-key', '/pk'];

scenario('a file that is replaced mid-load ends with its new values alone', async (p, world) => {
  world.write('in/a.jsonl', jsonLines(version(6000, 'old')));
  const { job, again } = await p.scan('in', { watch: true, maxRu: { ruPerSecond: 3000 } });
  await p.work();
  await until(() => p.stats().documents > 100);
  world.write('in/a.jsonl', jsonLines(version(6000, 'newer').reverse()));
  expect(await again()).toMatchObject({ queued: 1 });
  await p.uncap(job);
  expect(await p.ended(job)).toMatchObject({ state: 'completed', read: 6000 });
  expect(world.stored('items')).toEqual(texts(version(6000, 'newer')));
});

scenario(
  'an ingester that was frozen until another finished its file writes nothing more',
  async (p, world) => {
    const rounds = ['first', 'second', 'last'].map((mark) => version(1200, mark));
    world.write('a.jsonl', jsonLines(rounds.flat()));
    p.cosmos.createContainer('db', 'items', { partitionKey: '/pk', throughput: 400 });
    const { job } = await p.scan('a.jsonl', { statusThroughput: 4000 });
    const frozen = world.spawn(['ingester', '--request-timeout', '2s']);
    await p.tracker();
    await until(() => p.stats().documents > 50);
    frozen.child.kill('SIGSTOP');
    p.cosmos.setThroughput('db', 'items', 20_000);
    await p.ingester();
    expect(await p.ended(job)).toMatchObject({ state: 'completed', read: 3600 });
    const { operations } = p.stats();
    frozen.child.kill('SIGCONT');
    await until(() => frozen.stderr.includes('left to the next delivery'));
    await frozen.kill('SIGTERM');
    expect(p.stats().operations).toBe(operations);
    expect(world.stored('items')).toEqual(texts(rounds[2]));
  },
  { cosmos: { throttle: true }, bus: { lockMs: 3000 } },
);

scenario('an earlier version that is moved back is loaded again', async (p, world) => {
  const path = world.write('in/a.jsonl', jsonLines(version(20, 'good')));
  await p.load('in');
  renameSync(path, `${world.folder}/kept`);
  world.write('in/a.jsonl', jsonLines(version(20, 'bad')));
  await p.load('in');
  renameSync(`${world.folder}/kept`, path);
  expect(await p.load('in')).toMatchObject({ state: 'completed', replaced: 20 });
  expect(world.stored('items')).toEqual(texts(version(20, 'good')));
});

scenario('a job whose status container was deleted loads again', async (p, world) => {
  world.write('a.jsonl', jsonLines(records(20)));
  const { job } = await p.load('a.jsonl');
  p.cosmos.deleteContainer('db', 'import-status');
  p.cosmos.remove('db', 'items', 'd0', 'k0');
  expect(await p.load('a.jsonl')).toMatchObject({ job, state: 'completed', created: 1, replaced: 19 });
});

scenario(
  'an ingester on another account leaves the messages for one on the right account',
  async (p, world) => {
    const other = await World.start();
    try {
      world.write('a.jsonl', jsonLines(records(20)));
      const { job } = await p.scan('a.jsonl');
      const { COSMOS_ENDPOINT, COSMOS_KEY } = other.env;
      const stray = world.spawn(['ingester'], { env: { COSMOS_ENDPOINT, COSMOS_KEY } });
      await until(() => /is not in db\/import-status.*COSMOS_ENDPOINT/.test(stray.stderr));
      await p.work();
      expect(await p.ended(job)).toMatchObject({ state: 'completed', created: 20 });
    } finally {
      await other.close();
    }
  },
);

scenario('an ingester with a wrong events queue exits, and the job goes on without it', async (p, world) => {
  world.write('a.jsonl', jsonLines(records(20)));
  const { job } = await p.scan('a.jsonl');
  expect(await world.run(['ingester', '--events-queue', 'evnts'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--events-queue'),
  });
  await p.work();
  expect(await p.ended(job)).toMatchObject({ state: 'completed', read: 20 });
});

scenario(
  'a watcher whose container was made again exits, and its job cannot be resumed',
  async (p, world) => {
    world.write('in/a.jsonl', jsonLines(records(5)));
    const watcher = world.spawn(['scan', 'in', ...TARGET, '--watch', '200ms', '--settle', '1ms']);
    const { job } = await until(() => world.statusDocuments('job')[0]);
    p.cosmos.deleteContainer('db', 'items');
    p.cosmos.createContainer('db', 'items', { partitionKey: '/pk' });
    const refused = { code: 1, stderr: expect.stringContaining('db/items was deleted') };
    expect(await watcher.result).toMatchObject(refused);
    expect(await world.run(['resume', job])).toMatchObject(refused);
  },
);

scenario('pause and cancel hold a watched job that has caught up', async (p, world) => {
  world.write('in/0.jsonl', jsonLines(records(5, '0-')));
  const { job, again } = await p.scan('in', { watch: true });
  await p.work();
  for (const [index, [control, state]] of Object.entries({
    pause: 'paused',
    cancel: 'cancelled',
  }).entries()) {
    const { files } = await p.ended(job);
    await p.control(job, control);
    world.write(`in/${index + 1}.jsonl`, jsonLines(records(5, `${index + 1}-`)));
    await again();
    await sleep(2500);
    expect((await p.view(job)).summary()).toMatchObject({ state, filesByState: { done: files, paused: 1 } });
    expect(p.stats().documents).toBe(files * 5);
    await p.control(job, 'run');
  }
  expect(await p.ended(job)).toMatchObject({ state: 'completed', created: 15 });
});

scenario('an import that was killed and then cancelled is listed as cancelled', async (p, world) => {
  world.write('a.jsonl', jsonLines(records(3000)));
  const load = world.spawn(['import', 'a.jsonl', ...TARGET, '--max-ru', '200']);
  await until(() => world.statusDocuments('job')[0]?.summary?.filesByState.running);
  await load.kill();
  const [{ job }] = world.statusDocuments('job');
  expect((await world.json(['cancel', job])).json).toEqual({ job, state: 'cancelled' });
  expect(world.statusDocuments('job')).toMatchObject([
    { open: false, summary: { state: 'cancelled', filesByState: { running: 0 } } },
  ]);
});

scenario('a split file that could not be opened loads whole on the next run', async (p, world) => {
  world.write('in/a.jsonl', jsonLines(records(6000)));
  world.write('elsewhere/empty', '');
  const { job } = await p.scan('in', { splitBytes: 20_000 });
  await p.tracker();
  const blind = world.spawn(['ingester', '--local-root', 'elsewhere', '--concurrency', '2']);
  expect(await p.ended(job)).toMatchObject({
    state: 'failed',
    error: expect.stringContaining('--local-root'),
  });
  await blind.kill('SIGTERM');
  await p.scan('in', { splitBytes: 20_000 });
  await p.ingester({ concurrency: 2 });
  expect(await p.ended(job)).toMatchObject({ state: 'completed', read: 6000, created: 6000 });
});

scenario('a worker that was slow to join its job still obeys a pause', async (p, world) => {
  world.write('a.jsonl', jsonLines(records(3000)));
  const { job } = await p.scan('a.jsonl', { maxRu: { ruPerSecond: 300 } });
  const recover = p.cosmos.inject({
    level: 'request',
    status: 503,
    container: 'import-status',
    on: ['write'],
  });
  await p.work();
  await until(() => p.bus.counts('files').locked === 1);
  await sleep(4000);
  recover();
  await p.when(job, ({ read }) => read > 0);
  await p.control(job, 'pause');
  const { read } = await p.when(job, ({ filesByState }) => filesByState.paused === 1);
  await until(() => p.bus.counts('files').locked === 0);
  expect([read < 3000, p.stats().writes]).toEqual([true, read]);
});

scenario(
  'after a restart, a dead letter counts as a failure of the new run',
  async (p, world) => {
    world.write('a.json', '[{"id":"x","pk":1},');
    const { job } = await p.scan('a.json');
    const [ingester] = await p.work();
    expect(await p.ended(job)).toMatchObject({ state: 'failed' });
    await ingester.stop();
    await p.scan('a.json', { restart: true });
    p.connections.broker.consume('files', async () => ({ kind: 'retry' }), { capacity: () => 1 });
    await p.ended(job);
    expect([...(await p.view(job)).files()]).toMatchObject([
      { error: { reason: 'MaxDeliveryCountExceeded' } },
    ]);
    // The old run's letter no longer stands for anything.
    await until(() => p.bus.counts('files').deadLetters === 1);
  },
  { bus: { maxDeliveries: 2 } },
);

scenario(
  'a job in a later format hides no other, and its tasks wait for an upgraded worker',
  async (p, world) => {
    world.write('a.jsonl', jsonLines(records(5, 'a')));
    world.write('b.jsonl', jsonLines(records(5, 'b')));
    const later = await p.scan('a.jsonl');
    const [stored] = world.statusDocuments('job');
    p.cosmos.put('db', 'import-status', { ...stored, spec: { ...stored.spec, newSetting: true } });
    const { job, state } = await p.load('b.jsonl');
    expect([state, world.stored('items')]).toEqual(['completed', texts(records(5, 'b'))]);
    const { json, stderr } = await world.json(['status']);
    expect(json.jobs).toMatchObject([{ job }]);
    expect(stderr).toMatch(new RegExp(`${later.job}.*Upgrade`));
    const { active, locked, deadLetters } = p.bus.counts('files');
    expect([active + locked > 0, deadLetters]).toEqual([true, 0]);
  },
);

scenario('a second import takes a job over, and the first says so', async (p, world) => {
  world.write('a.jsonl', jsonLines(records(3000)));
  const first = world.spawn(['import', 'a.jsonl', ...TARGET, '--max-ru', '200']);
  await until(() => world.statusDocuments('file').length > 0);
  const second = await world.json(['import', 'a.jsonl', ...TARGET, '--max-ru', 'none']);
  expect([second.code, second.json.read]).toEqual([0, 3000]);
  expect(await first.result).toMatchObject({ code: 1, stderr: expect.stringContaining('taken over') });
  expect(world.stored('items')).toEqual(texts(records(3000)));
});

scenario(
  'forget removes the status of an ended job, and its queued messages are then dropped',
  async (p, world) => {
    world.write('a.jsonl', `${jsonLines(records(5, 'a'))}oops\n`);
    world.write('b.jsonl', jsonLines(records(5, 'b')));
    const done = await p.scan('a.jsonl');
    const [ingester] = await p.work();
    await p.ended(done.job);
    await ingester.stop();
    const { job } = await p.scan('b.jsonl');
    const { repository } = await p.view(job);
    await expect(forgetJob(repository, job)).rejects.toThrow(/has not ended.*cancel/);
    expect(await forgetOlderThan(repository, 60_000)).toEqual([]);
    expect((await world.json(['forget', '--older-than', '1ms'])).json).toEqual({ forgotten: [done.job] });

    await p.control(job, 'cancel');
    expect((await world.json(['forget', job])).json).toEqual({ forgotten: [job] });
    await p.ingester();
    await until(() => p.bus.counts('files').completed === 2);
    expect((await world.json(['status'])).json).toEqual({ jobs: [] });
    expect(world.stored('import-status').map(JSON.parse)).toMatchObject([
      { forgotten: true },
      { forgotten: true },
    ]);
    expect(world.stored('items')).toEqual(texts(records(5, 'a')));

    expect(await p.load('b.jsonl')).toMatchObject({ job, state: 'completed', created: 5 });
    await forgetOlderThan(repository, 0);
    await forgetOlderThan(repository, 0);
    expect(world.statusDocuments('job')).toEqual([]);
  },
);
