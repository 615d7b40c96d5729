import { hasEnded } from '#contracts';
import { Cosmos } from '#cosmos';
import { startIngester } from '#ingester';
import { CosmosAccount, Connections } from '#jobs';
import { connectServiceBus, MemoryBroker } from '#queue';
import { configureLog, Limiter } from '#runtime';
import { createScanner } from '#scanner';
import { Sources } from '#sources';
import { JobView, rejectedRecords } from '#status';
import { startTracker } from '#tracker';
import { until } from './cli-process.js';
import { World } from './world.js';

configureLog({ write: () => undefined });

/** The three services inside the test's own process, each with its own connections. */
export class Pipeline {
  fatal = [];
  #closers = [];
  #memory = new MemoryBroker();

  constructor(world, via) {
    Object.assign(this, { world, via, cosmos: world.cosmos, bus: world.bus });
  }

  async connect({ credential, storage = this.storage } = {}) {
    const { endpoint, key } = this.cosmos;
    const cosmos = new Cosmos({
      endpoint,
      key: credential ? undefined : key,
      credential,
      requestTimeoutMs: 10_000,
      patienceMs: Infinity,
    });
    const queues = { files: 'files', events: 'events' };
    const broker =
      this.via === 'import'
        ? this.#memory
        : await connectServiceBus({ connectionString: this.bus.connectionString, queues });
    this.#closers.push(() => Promise.all([broker.close(), cosmos.close()]));
    const sources = new Sources({ localRoot: this.world.folder, connectionString: storage });
    return new Connections(new CosmosAccount(cosmos, await cosmos.connect(5000)), broker, sources, this.via);
  }

  async own() {
    return (this.connections ??= await this.connect());
  }

  /** Opens a job on a source below the scratch folder, or in storage. */
  async open(source, request = {}) {
    this.scanner ??= await createScanner(await this.own());
    return this.scanner.open({
      ...{
        database: 'db',
        container: 'items',
        partitionKey: ['/pk'],
        statusContainer: 'import-status',
        mapping: {},
      },
      ...{ mode: 'upsert', maxRejects: 1000, lowPriority: false },
      source: source.includes('://') ? source : `${this.world.folder}/${source}`,
      ...request,
    });
  }

  async scan(source, request) {
    return (await this.open(source, request)).scan();
  }

  async ingester(options = {}) {
    const onFatal = (error) => this.fatal.push(error);
    return this.#keep(
      await startIngester(await this.connect(options), { writer: 'batch', onFatal, ...options }),
    );
  }

  async tracker() {
    const onFatal = (error) => this.fatal.push(error);
    return this.#keep(
      await startTracker(await this.connect(), { statusContainer: 'import-status', onFatal }),
    );
  }

  /** Scans, starts one of each service unless they run already, and waits for the job's end. */
  async load(source, request) {
    const { job } = await this.scan(source, request);
    await this.work();
    return this.ended(job);
  }

  work() {
    return (this.working ??= Promise.all([this.ingester(), this.tracker()]));
  }

  async view(job) {
    return JobView.open(
      (await this.own()).account.store({ database: 'db', container: 'import-status' }),
      job,
    );
  }

  /** Resolves to the job's summary, once `test` holds for it. */
  async when(job, test) {
    const view = await this.view(job);
    return until(async () => {
      await view.refresh();
      return test(view.summary(), view) && view.summary();
    });
  }

  ended(job) {
    return this.when(job, hasEnded);
  }

  async rejects(job) {
    return (await rejectedRecords(await this.view(job))).map(({ file, line, reason }) => ({
      file: file.name,
      line,
      reason,
    }));
  }

  stats(container = 'items') {
    const stats = this.cosmos.stats('db', container);
    return { ...stats, writes: stats.operations - stats.throttled };
  }

  async close() {
    for (const close of this.#closers.reverse()) await close();
    await this.world.close();
  }

  #keep(service) {
    let stopped;
    const stop = () => (stopped ??= service.stop());
    this.#closers.push(stop);
    return { ...service, stop };
  }
}

const limiter = new Limiter(8);
const running = new Set();

/** A test body that gets a pipeline of its own. RU are not limited unless `cosmos.throttle` says so. */
export function withPipeline(body, { via = 'service-bus', cosmos, bus } = {}) {
  const run = async () => {
    const pipeline = new Pipeline(
      await World.start({ cosmos: { throttle: false, partitions: 2, ...cosmos }, bus }),
      via,
    );
    try {
      await body(pipeline, pipeline.world);
    } finally {
      await pipeline.close();
    }
  };
  return async () => {
    const outcome = limiter.run(run);
    running.add(outcome);
    await outcome.catch(() => undefined);
    // Jest refuses import() once any test has ended, so tests that run side by side end together.
    await Promise.allSettled(running);
    return outcome;
  };
}
