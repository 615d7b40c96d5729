import { CliProcess, until } from './support/cli-process.js';
import { jsonLines, records, texts } from './support/records.fixture.js';
import { World } from './support/world.js';

test.concurrent(
  'three ingesters import 50 files once each, and a failed file goes through the dead-letter queue',
  async () => {
    const world = await World.start({
      cosmos: { partitions: 4, throttle: false, latencyMs: 10 },
      bus: { queues: ['files', 'events'] },
    });
    try {
      const parts = Array.from({ length: 50 }, (_, file) => records(100, `f${file}-`));
      parts.forEach((part, file) => world.write(`in/${file}.jsonl`, jsonLines(part)));
      const services = [['ingester'], ['ingester'], ['ingester'], ['tracker']].map((args) =>
        world.spawn(args),
      );
      const urls = await Promise.all(services.map((service) => service.ready()));

      const { job } = (await world.json(['scan', 'in', '--container', 'items', '--partition-key', '/pk']))
        .json;
      const { code, json } = await world.json(['status', job, '--wait', '--files']);
      expect([code, json]).toMatchObject([
        0,
        { state: 'completed', files: 50, read: 5000, created: 5000, replaced: 0 },
      ]);
      expect(new Set(json.fileDetails.map(({ worker }) => worker)).size).toBe(3);
      expect(world.stored('items')).toEqual(texts(parts.flat()));
      expect(world.cosmos.stats('db', 'items').operations).toBe(5000);
      expect(world.bus.created.size).toBe(0);
      await until(() => world.statusDocuments('job')[0].summary?.state === 'completed');

      const metrics = await Promise.all(urls.map(async (url) => (await fetch(`${url}/metrics`)).text()));
      const created = metrics.map((text) =>
        Number(/^cosmos_ingest_records_total\{job="\w+",result="created"\} (\d+)$/m.exec(text)?.[1] ?? 0),
      );
      expect(created.reduce((sum, count) => sum + count)).toBe(5000);

      world.write('bad/one.json', '[{"id":"x","pk":1},');
      world.write('bad/two.json', '[{"id":"y","pk":1},');
      const failing = (await world.json(['scan', 'bad', '--container', 'items', '--mode', 'upsert'])).json
        .job;
      await until(() => world.bus.counts('files').deadLetters === 2);
      const { deadLetters } = (await world.json(['dlq', 'show', 'one.json'])).json;
      expect(deadLetters).toMatchObject([
        { job: failing, file: 'one.json', description: expect.stringMatching(/array/) },
      ]);
      expect((await world.json(['dlq', 'retry', deadLetters[0].id])).json).toEqual({
        retried: 1,
        obsolete: 0,
      });
      await until(() => world.bus.counts('files').deadLetters === 2);
      expect(await world.run(['dlq', 'purge'])).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('--yes'),
      });
      expect((await world.json(['dlq', 'purge', '--yes'])).json).toEqual({ purged: 2 });
      const { jobs } = (await world.json(['status'], { env: { COSMOS_DATABASE: undefined } })).json;
      expect(jobs).toMatchObject([
        { job: failing, state: 'failed', created: 2 },
        { job, state: 'completed' },
      ]);

      const results = await Promise.all(services.map((service) => service.kill('SIGTERM')));
      expect(results.map((result) => result.code)).toEqual([0, 0, 0, 0]);
      const logs = results.flatMap(({ stderr }) => stderr.trim().split('\n'));
      expect(logs.map((line) => JSON.parse(line))).toContainEqual(
        expect.objectContaining({ job, file: '7.jsonl', read: 100 }),
      );
      const written = [...logs, ...world.stored('import-status'), JSON.stringify(deadLetters)].join();
      for (const secret of [world.cosmos.key, /SharedAccessKey=([^;]+)/.exec(world.bus.connectionString)[1]])
        expect(written).not.toContain(secret);
    } finally {
      await world.close();
    }
  },
);

test.concurrent(
  'the demo loads the samples from Azurite, whatever account the environment names',
  async () => {
    const { code, stdout, stderr } = await new CliProcess(['demo', '--throughput', '30000'], {
      env: { COSMOS_ENDPOINT: 'http://127.0.0.1:1' },
    }).result;
    expect([code, stderr]).toEqual([0, expect.stringMatching(/from Azurite[^]*100%/)]);
    expect(stdout).toMatch(/completed[^]*2,400 read: 2,400 created/);
  },
);
