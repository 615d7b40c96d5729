import type { StatusAddress } from '#contracts';
import { describeContainer, listDatabases, type ContainerInfo, type Cosmos } from '#cosmos';
import { AccessError, UsageError } from '#runtime';
import { JobRepository } from './repository.js';
import { StatusContainer } from './status-container.js';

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
  private readonly repositories = new Map<string, JobRepository>();

  constructor(
    readonly cosmos: Cosmos,
    /** Without it, the name is known once `connect` has resolved. */
    public name = '',
  ) {}

  /** Makes first contact, trying for `patienceMs`. */
  async connect(patienceMs: number): Promise<void> {
    this.name = await this.cosmos.connect(patienceMs);
  }

  /** Throws where a message names another account. */
  repository(address: Omit<StatusAddress, 'account'> & Partial<StatusAddress>): JobRepository {
    const { account = this.name, database, container } = address;
    if (account !== this.name) {
      throw new AccessError(
        `This queue carries work for the Cosmos DB account ${account}, but COSMOS_ENDPOINT is ${this.name}. ` +
          'Give each account its own queues (--files-queue, --events-queue).',
      );
    }
    const key = `${database}/${container}`;
    let repository = this.repositories.get(key);
    if (!repository) {
      const storage = new StatusContainer(this.cosmos, { database, container });
      this.repositories.set(key, (repository = new JobRepository(storage, { account, database, container })));
    }
    return repository;
  }

  /** The status containers of this name that exist: in one database, or in any. */
  async findRepositories(container: string, database?: string): Promise<JobRepository[]> {
    const repositories: JobRepository[] = [];
    for (const name of database === undefined ? await listDatabases(this.cosmos) : [database]) {
      const info = await describeContainer(this.cosmos, { database: name, container });
      if (info && database !== undefined) checkStatusContainer(info);
      if (info && isStatusContainer(info)) repositories.push(this.repository(info));
    }
    return repositories;
  }
}
