import type { FileStatus, Job } from '#contracts';
import type { StatusDocument, StatusFilter, StatusStorage, Versioned } from '#jobs';
import { sleep } from '#runtime';
import type { Process } from './scheduler.js';
import { MOST_STALE_MS, REQUEST_TIMEOUT_MS, type Simulation } from './simulation.js';

type Stored = StatusDocument & { type?: string; run?: number; open?: boolean };

/** One version of a document. A removal has no `value`. */
interface Version {
  at: number;
  etag: string;
  writtenAt: number;
  value?: Stored;
  json: string;
}

/** Hears of a write to the job at the moment that it takes effect. */
export type JobWritten = (before: Job | undefined) => void;

function versioned(version?: Version): Versioned<object> | undefined {
  if (!version?.value) return undefined;
  return { value: JSON.parse(version.json) as object, etag: version.etag, writtenAt: version.writtenAt };
}

function matches({ value, writtenAt }: Version, { types, run, since = 0, open }: StatusFilter): boolean {
  if (!value || writtenAt < since || (open && !value.open)) return false;
  return (!types || types.includes(value.type ?? '')) && (run === undefined || value.run === run);
}

/** The status container of one job. It keeps every version, so that a read can be stale. */
export class StatusServer {
  onJob?: (job: Job) => void;
  onFile?: (status: FileStatus) => void;
  /** Undefined while the container does not exist. */
  private documents?: Map<string, Version[]> = new Map();
  private etags = 0;
  private readonly leaseOwners = new Map<string, Process>();

  constructor(private readonly simulation: Simulation) {}

  get exists(): boolean {
    return this.documents !== undefined;
  }

  get job(): Job | undefined {
    return this.documents?.get('job')?.at(-1)?.value as Job | undefined;
  }

  /** The processes whose leases the job names. */
  get workers(): Process[] {
    return Object.keys(this.job?.workers ?? {}).map((lease) => this.leaseOwners.get(lease)!);
  }

  create(): void {
    this.documents ??= new Map();
  }

  delete(): void {
    this.documents = undefined;
  }

  read(id: string): Versioned<object> | undefined {
    const time = this.replicaTime();
    return versioned(this.documents?.get(id)?.findLast(({ at }) => at <= time));
  }

  find(filter: StatusFilter): Versioned<object>[] {
    const time = this.replicaTime();
    const found = [...this.container().values()].flatMap((versions) => {
      const version = versions.findLast(({ at }) => at <= time);
      return version && matches(version, filter) ? versioned(version)! : [];
    });
    return this.simulation.dice.shuffle(found).slice(0, filter.limit);
  }

  etagOf(id: string): string | undefined {
    const latest = this.documents?.get(id)?.at(-1);
    return latest?.value && latest.etag;
  }

  /** Without `json`, it removes the document. */
  put(by: Process, id: string, json?: string, onJob?: JobWritten): Version {
    const { simulation, job: before } = this;
    const value = json === undefined ? undefined : (JSON.parse(json) as Stored);
    const writtenAt = Math.floor(simulation.serverDate / 1000);
    const version = { at: simulation.now, etag: String(++this.etags), writtenAt, value, json: json ?? '' };
    if (!this.container().get(id)?.push(version)) this.container().set(id, [version]);
    simulation.detail(() => `${by.name} ${value ? `stores ${json}` : `removes ${id}`}`);
    if (value?.type === 'worker' && !this.leaseOwners.has(id)) this.leaseOwners.set(id, by);
    if (value?.type === 'file') this.onFile?.(value as FileStatus);
    if (value?.type === 'job') {
      onJob?.(before);
      this.onJob?.(value as Job);
    }
    return version;
  }

  private container(): Map<string, Version[]> {
    if (!this.documents)
      throw Object.assign(new Error('The status container does not exist.'), { code: 404 });
    return this.documents;
  }

  private replicaTime(): number {
    const { simulation } = this;
    return simulation.now - (simulation.strikes('staleRead') ? simulation.between(0, MOST_STALE_MS) : 0);
  }
}

/** One process's connection. Like the real one, it sends a request again when no reply comes. */
export class StatusClient implements StatusStorage {
  /** Hears of this process's writes to the job, until one of them has been acknowledged. */
  onJobWritten?: JobWritten;

  constructor(
    private readonly simulation: Simulation,
    private readonly server: StatusServer,
    private readonly process: Process,
  ) {}

  read(_job: string, id: string): Promise<Versioned<object> | undefined> {
    return this.send(() => this.server.read(id));
  }

  find(filter: StatusFilter): Promise<Versioned<object>[]> {
    return this.send(() => this.server.find(filter));
  }

  async write<T extends StatusDocument>(value: T, etag?: string): Promise<Versioned<T> | undefined> {
    const { server, onJobWritten } = this;
    const json = JSON.stringify(value);
    const written = await this.send(() =>
      server.etagOf(value.id) === etag ? server.put(this.process, value.id, json, onJobWritten) : undefined,
    );
    if (written && value.id === 'job') this.onJobWritten = undefined;
    return written && { value, etag: written.etag, writtenAt: written.writtenAt };
  }

  async upsert(value: StatusDocument): Promise<number> {
    const json = JSON.stringify(value);
    return (await this.send(() => this.server.put(this.process, value.id, json))).writtenAt;
  }

  async remove(_job: string, id: string, etag?: string): Promise<void> {
    await this.send(() => {
      const stored = this.server.etagOf(id);
      if (stored !== undefined && (etag ?? stored) === stored) this.server.put(this.process, id);
    });
  }

  private async send<T>(serve: () => T): Promise<T> {
    const { simulation, process } = this;
    while (process.cutOffUntil > simulation.now) await sleep(process.cutOffUntil - simulation.now);
    if (simulation.strikes('lostReply')) {
      await simulation.request(serve);
      await sleep(simulation.chance(0.15) ? REQUEST_TIMEOUT_MS : 50);
    }
    if (!simulation.strikes('failedRequest')) return simulation.request(serve);
    if (simulation.chance(0.5)) await simulation.request(serve);
    await sleep(simulation.between(1, 2000));
    throw new Error('Cosmos DB is not available.');
  }
}
