import type { Home } from '#contracts';
import { describeContainer, listDatabases, type ContainerInfo, type Cosmos } from '#cosmos';
import type { Broker } from '#queue';
import { AccessError, UsageError } from '#runtime';
import type { Sources } from '#sources';
import { StatusStore } from '#status';

export function isStatusContainer({ partitionKey }: ContainerInfo): boolean {
  return partitionKey.paths.join() === '/job';
}

/** Refuses a container that is not a status container of ours, so that nothing is ever written to it. */
export function checkStatusContainer(info: ContainerInfo): void {
  if (isStatusContainer(info)) return;
  throw new UsageError(
    `The container ${info.container} is not keyed on /job, so it is not a status container of cosmos-ingest ` +
      '(the Java tool’s tracking collection has another shape). It is left untouched: name another with --status-container.',
  );
}

/** The status containers of one Cosmos DB account. */
export class CosmosAccount {
  private readonly stores = new Map<string, StatusStore>();

  constructor(
    readonly cosmos: Cosmos,
    /** Without it, the name is known once `connect` has resolved. */
    public name = '',
  ) {}

  /** Makes first contact, trying for `patienceMs`. */
  async connect(patienceMs: number): Promise<void> {
    this.name = await this.cosmos.connect(patienceMs);
  }

  /** Throws where a message names another account, as its job could then be mistaken for a deleted one. */
  store(home: Omit<Home, 'account'> & Partial<Home>): StatusStore {
    const { account = this.name, database, container } = home;
    if (account !== this.name) {
      throw new AccessError(
        `This queue carries work for the Cosmos DB account ${account}, but COSMOS_ENDPOINT is ${this.name}. ` +
          'Give each account its own queues (--files-queue, --events-queue).',
      );
    }
    const key = `${database}/${container}`;
    let store = this.stores.get(key);
    if (!store)
      this.stores.set(key, (store = new StatusStore(this.cosmos, { account, database, container })));
    return store;
  }

  /** The status containers of this name that exist: in one database, or in any. */
  async findStores(container: string, database?: string): Promise<StatusStore[]> {
    const stores: StatusStore[] = [];
    for (const name of database === undefined ? await listDatabases(this.cosmos) : [database]) {
      const info = await describeContainer(this.cosmos, { database: name, container });
      if (info && database !== undefined) checkStatusContainer(info);
      if (info && isStatusContainer(info)) stores.push(this.store(info));
    }
    return stores;
  }
}

/** What the services of one process share. */
export class Connections {
  constructor(
    readonly account: CosmosAccount,
    readonly broker: Broker,
    readonly sources: Sources,
    /** Which kind of queue `broker` is. */
    readonly via: 'service-bus' | 'import',
  ) {}
}
