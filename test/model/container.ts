import type { ContainerReader, Write, WriteResult } from '#cosmos';
import { AccessError } from '#runtime';
import type { Process } from './scheduler.js';
import { REQUEST_TIMEOUT_MS, type Simulation } from './simulation.js';
import type { Row } from './source.js';

const REQUESTS_AT_ONCE = 3;
const MOST_QUEUED = 8;

/** The data container. */
export class Container {
  /** The value of each id. */
  readonly documents = new Map<string, string>();
  /** It refuses access until then. */
  lockedUntil = 0;
  onWrite?: (by: Process, row: Row) => void;

  /** @param paceMs The longest that a write usually takes. */
  constructor(public paceMs: number) {}

  upsert(by: Process, row: Row): WriteResult {
    const result = this.documents.has(row.id) ? 'replaced' : 'created';
    this.onWrite?.(by, row);
    this.documents.set(row.id, row.value);
    return result;
  }
}

/** What the loader uses of a `BulkWriter` and its one lane. Writes go out in any order, and overtake each other. */
export class Writer {
  readonly lanes = [];
  private readonly waiting: Write[] = [];
  private readonly requests = new Set<Promise<void>>();
  private readonly wantRoom: (() => void)[] = [];
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly simulation: Simulation,
    private readonly container: Container,
    private readonly process: Process,
  ) {}

  get queued(): number {
    return this.waiting.length;
  }

  get full(): boolean {
    return this.queued >= MOST_QUEUED;
  }

  whenRoom(resume: () => void): void {
    this.wantRoom.push(resume);
  }

  add(write: Write): this {
    this.waiting.push(write);
    this.flush();
    return this;
  }

  addFirst(write: Write): void {
    this.add(write);
  }

  flush(): void {
    this.timer ??= setTimeout(() => this.pump(), 5);
  }

  async answered(): Promise<void> {
    await Promise.all(this.requests);
  }

  openReader(): Pick<ContainerReader, 'document'> & { usage: { requestCharge: number } } {
    const read = (id: string): string | undefined => {
      const value = this.container.documents.get(id);
      return value === undefined ? undefined : JSON.stringify({ id, value });
    };
    return { usage: { requestCharge: 0 }, document: (id) => this.simulation.request(() => read(id)) };
  }

  underfedPartitions(): number {
    return 0;
  }

  private pump(): void {
    const { simulation, waiting, requests } = this;
    this.timer = undefined;
    while (waiting.length > 0 && requests.size < REQUESTS_AT_ONCE) {
      const [write] = waiting.splice(simulation.between(0, waiting.length - 1), 1);
      if (write.owner.abandoned || !write.owner.mayWrite()) continue;
      const request: Promise<void> = this.send(write).then(() => {
        requests.delete(request);
        this.flush();
      });
      requests.add(request);
    }
    if (!this.full) for (const resume of this.wantRoom.splice(0)) resume();
  }

  /** A write that has been sent lands within the request timeout, whatever becomes of its sender. */
  private async send(write: Write): Promise<void> {
    const { simulation, container, process } = this;
    const row = JSON.parse(write.doc.body.toString()) as Row;
    const ms = simulation.between(1, simulation.strikes('slowWrite') ? REQUEST_TIMEOUT_MS : container.paceMs);
    const upsert = (): WriteResult | undefined =>
      simulation.now < container.lockedUntil ? undefined : container.upsert(process, row);
    const result = await simulation.request(upsert, ms);
    if (result) write.owner.settle(write, result, 5);
    else write.owner.fail(new AccessError('Cosmos DB refused access.'));
  }
}
