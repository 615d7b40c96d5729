/* Measures the dashboard on a job of 100,000 files. Run it with: node dist/test/browser/large-job.js */

import { FORMAT_VERSION, noCounts, type Job, type ListedFile, type Progress } from '#contracts';
import { connectServiceBus } from '#queue';
import { entraCredential, sleep } from '#runtime';
import { statusOf } from '#jobs';
import { until } from '../support/cli-process.js';
import { World } from '../support/world.js';
import { launchChromium, openTab } from './chromium.js';

const FILES = 100_000;
const WINDOW_SECONDS = 30;
const STATUS = ['db', 'import-status'] as const;

/** Nine files in ten have ended, a hundredth of them badly, and the rest are queued. */
function seed({ cosmos }: World): Job {
  cosmos.createContainer(...STATUS, { partitionKey: '/job', throughput: 10_000 });
  const rid = cosmos.createContainer('db', 'items', { throughput: 10_000 });
  const target = {
    database: 'db',
    container: 'items',
    rid,
    partitionKey: { paths: ['/id'], kind: 'Hash' as const, version: 2 as const },
  };
  const at = Date.now();
  const head = { v: FORMAT_VERSION, job: 'large', run: 1 } as const;
  let previous: string | undefined;
  for (let first = 0; first < FILES; first += 200) {
    const files = Array.from({ length: 200 }, (_, offset): ListedFile => {
      const name = `year=2026/part-${String(first + offset).padStart(6, '0')}.jsonl`;
      return {
        scan: 1,
        file: { name, path: `/data/${name}`, url: `file:///data/${name}`, size: 5e6, version: '1' },
      };
    });
    cosmos.put(...STATUS, { ...head, type: 'listing', id: `listing-${first}`, previous, files });
    previous = `listing-${first}`;
    for (const [index, listed] of first < FILES * 0.9 ? files.entries() : []) {
      const checkpoint = {
        cursor: { offset: 0, line: 0, bytes: 0 },
        counts: { ...noCounts(), read: 5000, created: 5000 },
      };
      const progress: Progress = {
        state: 'done',
        claim: 1,
        epoch: 1,
        redeliveries: 0,
        startedAt: at,
        at,
        checkpoint,
      };
      if (index % 100 === 0)
        Object.assign(progress, {
          state: 'queued',
          failure: { attempt: 0, reason: 'Gone', message: 'It is gone.' },
        });
      cosmos.put(...STATUS, statusOf(head.job, head.run, { ...listed, progress }));
    }
  }
  return {
    ...{
      ...head,
      type: 'job',
      id: 'job',
      startedAt: at,
      queue: { kind: 'service-bus' },
      control: 'run',
      open: true,
    },
    ...{ maxRejects: 0, lowPriority: false, scan: { number: 1 }, listing: previous, workers: {} },
    ...{ revision: at, epoch: 1, step: 'load', closed: 0, admitted: 1, sent: 1 },
    spec: { source: '/data', target, mapping: {}, mode: 'upsert' },
  };
}

async function timed(name: string, step: () => Promise<unknown>): Promise<void> {
  const started = performance.now();
  await step();
  console.log(`${name}: ${Math.round(performance.now() - started)} ms`);
}

const [world, browser] = await Promise.all([World.start(), launchChromium()]);
try {
  const job = seed(world);
  world.cosmos.put(...STATUS, job);
  const broker = await connectServiceBus({
    connectionString: world.bus.connectionString,
    credential: entraCredential(),
    queues: { files: 'files', events: 'events' },
  });
  await broker.ensureQueues().finally(() => broker.close());
  const tracker = world.spawn(['tracker']);
  const url = await until(() => /"url":"([^"]+)"/.exec(tracker.stderr)?.[1]);
  // The sandbox keeps this process busy for longer than an idle connection stays open.
  const metrics = async (): Promise<string> =>
    (await fetch(`${url}/metrics`, { headers: { connection: 'close' } })).text();
  while (!(await metrics()).includes(',state="queued"} 10000')) await sleep(500);

  const cost = async (name: string): Promise<void> => {
    const read = async (): Promise<number[]> => [
      world.cosmos.stats(...STATUS).requestCharge,
      100 * Number(/^cosmos_ingest_cpu_seconds_total (.+)/m.exec(await metrics())?.[1]),
    ];
    const before = await read();
    await sleep(WINDOW_SECONDS * 1000);
    const [ru, cpu] = (await read()).map((after, index) =>
      ((after - before[index]) / WINDOW_SECONDS).toFixed(1),
    );
    console.log(`${name}: ${ru} RU/s on the status container, ${cpu}% of a core in the tracker`);
  };
  for (let quiet = false; !quiet;) {
    const before = world.cosmos.stats(...STATUS).requestCharge;
    await sleep(20_000);
    quiet = world.cosmos.stats(...STATUS).requestCharge - before < 200;
  }
  await cost('No tab');

  const { page } = await openTab(browser, `${url}/icon.svg`);
  const link = `${url}/#database=db&job=${job.job}`;
  const shown = (text: string): Promise<void> => page.locator('#files').getByText(text).waitFor();
  await timed('First view', () => page.goto(link).then(() => shown('1–20 of 100,000')));
  await timed('Last page', () =>
    page
      .locator('#files')
      .getByText('Last')
      .dispatchEvent('click')
      .then(() => shown('part-099999')),
  );
  await timed('Search', () => page.fill('#search', 'PART-054321').then(() => shown('part-054321')));
  await page.fill('#search', '');
  await cost('1 tab');
  for (let tabs = 1; tabs < 10; tabs++) await openTab(browser, link);
  await cost('10 tabs');
} finally {
  await Promise.all([browser.close(), world.close()]);
}
