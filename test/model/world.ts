import { decodeTask, jobId } from '#contracts';
import type { JobSpec, QueueAddress, StatusAddress } from '#contracts';
import type { Cosmos } from '#cosmos';
import { Dispatcher, JobRepository } from '#jobs';
import { MemoryBroker, type Broker } from '#queue';
import type { Logger } from '#runtime';
import { BusClient } from './bus-client.js';
import { BusQueue, type Bus } from './bus-server.js';
import { Container } from './container.js';
import { Oracle } from './oracle.js';
import type { Process } from './scheduler.js';
import type { Simulation } from './simulation.js';
import { Source } from './source.js';
import { StatusClient, StatusServer } from './status-server.js';

export const SPEC: JobSpec = {
  source: '/in',
  target: {
    database: 'db',
    container: 'data',
    rid: 'rid',
    partitionKey: { paths: ['/id'], kind: 'Hash', version: 2 },
  },
  mapping: {},
  mode: 'upsert',
};
export const JOB = jobId(SPEC);
export const ADDRESS: StatusAddress = { account: 'account', database: 'db', container: 'status' };

/** What one process is connected to. */
export interface Connections {
  process: Process;
  storage: StatusClient;
  repository: JobRepository;
  broker: Broker;
  dispatcher: Dispatcher;
  /** Only `--defer-index` would use it. */
  cosmos: Cosmos;
  logger: Logger;
}

/** The servers of one run, and the oracle that watches them. */
export class World {
  readonly status: StatusServer;
  readonly bus: Bus;
  readonly source: Source;
  readonly container: Container;
  readonly oracle: Oracle;
  /** A deleted status container is not made again before this time. */
  statusDueAt = 0;

  constructor(
    readonly simulation: Simulation,
    sharedIds: boolean,
  ) {
    const { dice } = simulation;
    const [lockMs, dropsDuplicates] = [dice.pick([10_000, 60_000]), simulation.chance(0.7)];
    this.status = new StatusServer(simulation);
    this.bus = {
      files: new BusQueue(simulation, lockMs, dropsDuplicates),
      events: new BusQueue(simulation, lockMs, false),
    };
    this.source = new Source(simulation, sharedIds);
    this.container = new Container(dice.pick([30, 1000, 3000, 10_000]));
    const oracle = (this.oracle = new Oracle(simulation, this.container, sharedIds, this.status));
    this.status.onJob = (job) => oracle.jobStored(job);
    this.status.onFile = (status) => oracle.fileStored(status);
    this.source.onRefused = (file, reason) => oracle.mayFail(file, reason);
    this.bus.files.onGivenUp = ({ body, reason }) => oracle.mayFail(decodeTask(body).file, reason);
    simulation.note(`locks last ${lockMs} ms; duplicates are ${dropsDuplicates ? 'dropped' : 'delivered'}`);
  }

  connect(process: Process, kind: QueueAddress['kind'] = 'service-bus', status = this.status): Connections {
    const { simulation } = this;
    const log: Logger['info'] = (message, fields) =>
      simulation.detail(() => `${process.name} logs ${fields?.file ?? ''} ${message}`);
    const logger = { debug: log, info: log, warn: log, error: log };
    const storage = new StatusClient(simulation, status, process);
    const broker =
      kind === 'import' ? new MemoryBroker() : new BusClient(simulation, this.bus, process, logger);
    const dispatcher = new Dispatcher(broker, { kind, name: kind === 'import' ? process.name : 'files' });
    const repository = new JobRepository(storage, ADDRESS);
    return { process, storage, repository, broker, dispatcher, cosmos: {} as Cosmos, logger };
  }
}
