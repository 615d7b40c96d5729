import { deadFileOf, Dispatcher, retryDeadFiles } from '#jobs';
import { until } from './support/cli-process.js';
import { withPipeline } from './support/pipeline.fixture.js';
import { jsonLines, records, texts } from './support/records.fixture.js';

const scenario = (title, body, options) => test.concurrent(title, withPipeline(body, options));
const slowly = { maxRu: { ruPerSecond: 400 } };

async function deadFiles(p) {
  const letters = [];
  for await (const letter of (await p.own()).broker.peekDeadLetters('files'))
    letters.push(deadFileOf(letter));
  return letters;
}

const busFaults = {
  'a lost lock': (bus) => bus.loseLocks(),
  'a broker restart': (bus) => bus.restart(),
};
for (const [title, strike] of Object.entries(busFaults)) {
  scenario(
    `after ${title} the file goes on from its checkpoint, with exact counts`,
    async (p, world) => {
      world.write('a.jsonl', jsonLines(records(1500)));
      const { job } = await p.scan('a.jsonl', slowly);
      await p.work();
      const { read } = await p.when(job, (summary) => summary.read > 50);
      await strike(p.bus);
      // The first holder stops, and the next delivery writes again what the last checkpoint did not cover.
      await until(() => p.stats().writes > p.stats().documents || p.stats().documents === 1500);
      await p.uncap(job);
      const summary = await p.ended(job);
      expect([summary.state, summary.read, summary.created + summary.replaced]).toEqual([
        'completed',
        1500,
        1500,
      ]);
      expect(summary.created).toBeGreaterThanOrEqual(read);
      expect(world.stored('items')).toEqual(texts(records(1500)));
    },
    { bus: { lockMs: 3000 } },
  );
}

scenario('receivers that silently stall recover by themselves', async (p, world) => {
  world.write('a.jsonl', jsonLines(records(10)));
  await (await p.own()).broker.ensureQueues();
  const services = await p.work();
  await until(() => services.every((service) => service.ready()));
  p.bus.stallReceivers();
  const { job } = await p.scan('a.jsonl');
  expect(await p.ended(job)).toMatchObject({ state: 'completed', created: 10 });
});

scenario(
  'twenty scale-ins in a row neither dead-letter a file nor repeat a write, with no tracker running',
  async (p, world) => {
    world.write('a.jsonl', jsonLines(records(3000)));
    const { job } = await p.scan('a.jsonl', slowly);
    for (let round = 0; round < 20; round++) {
      const before = p.stats().documents;
      const ingester = await p.ingester();
      await until(() => p.stats().documents > before);
      await ingester.stop();
    }
    expect(p.bus.counts('files')).toMatchObject({ active: 1, locked: 0, deadLetters: 0 });
    await p.uncap(job);
    await p.work();
    expect(await p.ended(job)).toMatchObject({ state: 'completed', created: 3000, replaced: 0 });
  },
);

scenario('a double scan is dropped by the broker, and beyond its window by the status', async (p, world) => {
  world.write('a.jsonl', jsonLines(records(1500)));
  await p.scan('a.jsonl', slowly);
  const { job } = await p.scan('a.jsonl', slowly);
  expect(p.bus.counts('files').active).toBe(1);
  await p.work();
  await p.when(job, (summary) => summary.filesByState.running === 1);
  const view = await p.view(job);
  const { run, epoch } = view.job;
  const [{ listed }] = view.files();
  const body = { v: 2, address: view.repository.address, job, run, epoch, ...listed, attempt: 0 };
  const sendTwin = (id) => p.connections.broker.send('files', [{ id, body }]);
  await sendTwin('while it runs');
  await until(() => p.bus.counts('files').locked === 2);
  await p.uncap(job);
  await p.ended(job);
  await sendTwin('after it is done');
  await until(() => p.bus.counts('files').completed === 3);
  expect(p.stats().writes).toBe(1500);
});

scenario('the tracker sends the tasks of a scanner that failed half-way', async (p, world) => {
  for (const name of 'abcd') world.write(`in/${name}.jsonl`, jsonLines(records(5, name)));
  const dying = await p.connect();
  const send = dying.broker.send.bind(dying.broker);
  dying.broker.send = (queue, envelopes) =>
    send(queue, envelopes.slice(0, 2)).then(() => Promise.reject(new Error('cut off')));
  p.scanner = await p.startScanner(dying);
  await expect(p.scan('in')).rejects.toThrow('cut off');
  await p.work();
  const [{ job }] = world.statusDocuments('job');
  expect(await p.ended(job)).toMatchObject({ state: 'completed', files: 4, created: 20 });
  expect(p.stats().writes).toBe(20);
});

scenario(
  'a worker whose key stops working gives its files back and stops, leaving the queue as it was',
  async (p, world) => {
    for (let n = 0; n < 12; n++) world.write(`in/${n}.jsonl`, jsonLines(records(200, `f${n}-`)));
    const { job } = await p.scan('in', slowly);
    const ingester = await p.ingester({ concurrency: 2 });
    await until(() => p.stats().documents > 0);
    p.cosmos.rotateKey();
    await until(() => p.fatal.length > 0);
    await ingester.stop();
    expect(p.fatal[0].message).toMatch(/401.*COSMOS_KEY/);
    expect(p.bus.counts('files')).toMatchObject({ active: 12, locked: 0, deadLetters: 0 });
    p.connections = undefined;
    await p.tracker();
    expect((await p.when(job, (summary) => summary.error)).error).toMatch(/401/);
    await p.uncap(job);
    await p.ingester();
    expect(await p.ended(job)).toMatchObject({ state: 'completed', read: 2400, error: undefined });
  },
);

scenario(
  'a missing role on the container stops the job with the cause, and resume goes on',
  async (p, world) => {
    for (let n = 0; n < 12; n++) world.write(`in/${n}.jsonl`, jsonLines(records(5, `f${n}-`)));
    const grant = p.cosmos.inject({
      level: 'request',
      status: 403,
      subStatus: 5301,
      container: 'items',
      on: ['batch'],
    });
    const { job } = await p.load('in');
    const stopped = await p.when(job, (summary) => summary.filesByState.paused === 12);
    expect(stopped).toMatchObject({ state: 'failed', error: expect.stringContaining('403/5301') });
    expect([p.bus.counts('files').deadLetters, p.fatal]).toEqual([0, []]);
    grant();
    await p.control(job, 'run');
    expect(await p.ended(job)).toMatchObject({ state: 'completed', created: 60 });
  },
);

scenario(
  'a hopeless file is dead-lettered at once, and a retry inside the duplicate window survives being killed',
  async (p, world) => {
    world.write('a.jsonl', jsonLines(records(30)));
    const makeRoom = p.cosmos.inject({
      level: 'operation',
      status: 403,
      subStatus: 1014,
      container: 'items',
    });
    const { job, state } = await p.load('a.jsonl');
    await until(() => p.bus.counts('files').deadLetters === 1);
    const letters = await deadFiles(p);
    expect([state, letters]).toMatchObject([
      'failed',
      [{ reason: 'PartitionFull', description: expect.stringMatching(/\["k\d+"\]/), redeliveries: 0 }],
    ]);
    makeRoom();

    const { account, broker, queue } = p.connections;
    const retry = (means) => retryDeadFiles(letters, broker, (address) => account.repository(address), means);
    const killed = new Dispatcher({ send: () => Promise.reject(new Error('killed')) }, queue);
    await expect(retry({ cosmos: account.cosmos, dispatcher: killed })).rejects.toThrow('killed');
    expect(await retry(await p.means())).toMatchObject({ retried: 0 });
    expect(await p.ended(job)).toMatchObject({ state: 'completed', created: 30 });
    await until(() => p.bus.counts('files').deadLetters === 0);
  },
);

scenario(
  'a file that the broker expires shows as failed',
  async (p, world) => {
    world.write('a.jsonl', jsonLines(records(3)));
    const { job } = await p.scan('a.jsonl');
    await until(() => p.bus.counts('files').deadLetters === 1);
    await p.tracker();
    await p.ended(job);
    expect([...(await p.view(job)).files()]).toMatchObject([
      { state: 'failed', error: { reason: 'TTLExpiredException' } },
    ]);
  },
  { bus: { ttlMs: 300 } },
);

scenario(
  'a file that runs out of deliveries shows as failed, and a dead-lettered event is not lost',
  async (p, world) => {
    world.write('in/a.jsonl', jsonLines(records(3, 'a')));
    world.write('other.jsonl', jsonLines(records(4, 'b')));
    const { job } = await p.scan('in');
    const crashOn = async (queue, count) => {
      const consumer = p.connections.broker.consume(queue, async () => ({ kind: 'retry' }), {
        capacity: () => 1,
      });
      await until(() => p.bus.counts(queue).deadLetters >= count && p.bus.counts(queue).active === 0);
      await consumer.stop();
    };
    await crashOn('files', 1);
    const other = await p.scan('other.jsonl');
    await p.ingester();
    await until(() => p.bus.counts('files').completed === 1);
    await crashOn('events', 2);
    await p.tracker();
    expect(await p.ended(other.job)).toMatchObject({ state: 'completed', created: 4 });
    expect(await p.ended(job)).toMatchObject({ state: 'failed', filesByState: { failed: 1 } });
    expect((await p.view(job)).file(`${world.folder}/in/a.jsonl`).error.reason).toBe(
      'MaxDeliveryCountExceeded',
    );
    await until(() => p.bus.counts('events').deadLetters === 0);
  },
  { bus: { maxDeliveries: 2 } },
);

scenario(
  'the tracker stops receiving while Cosmos DB is down, and loses nothing',
  async (p, world) => {
    world.write('a.jsonl', jsonLines(records(3)));
    const { job } = await p.scan('a.jsonl');
    await p.ingester();
    await until(() => p.bus.counts('files').completed === 1);
    const recover = p.cosmos.inject({ level: 'request', status: 503, container: 'import-status' });
    const tracker = await p.tracker();
    await until(() => tracker.worker.capacity() === 0);
    expect(p.bus.counts('events')).toMatchObject({ completed: 0, deadLetters: 0 });
    recover();
    expect(await p.ended(job)).toMatchObject({ state: 'completed', created: 3 });
  },
  { bus: { maxDeliveries: 1 } },
);

scenario(
  'a message that is no task is dead-lettered, and one of a later format is left as it is',
  async (p) => {
    const { broker } = await p.own();
    await broker.ensureQueues();
    await broker.send('files', [
      { id: 'later', body: { v: 99, job: 'j' } },
      { id: 'junk', body: { hello: 1 } },
    ]);
    const ingester = await p.ingester();
    await until(() => p.bus.counts('files').deadLetters === 1 && p.bus.counts('files').completed > 1);
    await ingester.stop();
    expect(await deadFiles(p)).toMatchObject([{ reason: 'UnreadableMessage', body: { hello: 1 } }]);
    const left = await new Promise((resolve) =>
      broker.consume('files', async (body) => (resolve(body), { kind: 'done' }), { capacity: () => 1 }),
    );
    expect(left).toEqual({ v: 99, job: 'j' });
  },
);
