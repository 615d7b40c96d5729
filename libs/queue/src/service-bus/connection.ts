import { setMaxListeners } from 'node:events';
import type { ServiceBusClient } from '@azure/service-bus';
import { backoff, messageOf, sleep, SILENT, type Logger } from '#runtime';
import { refusalOf } from './faults.js';
import { Session } from './session.js';
import type { Timings } from './timings.js';

const CLOSED = 'The connection to Service Bus is closed.';

/** The process's one AMQP connection, made again whenever it ends. No request on it waits for ever. */
export class Connection {
  private readonly closing = new AbortController();
  readonly closed = this.closing.signal;
  private session: Session;

  constructor(
    private readonly createClient: () => ServiceBusClient,
    readonly timings: Timings,
    readonly logger: Logger = SILENT,
  ) {
    setMaxListeners(0, this.closed);
    this.session = new Session(createClient());
  }

  /** One attempt. */
  async request<T>(operation: (session: Session) => Promise<T>): Promise<T> {
    if (this.closed.aborted) throw new Error(CLOSED);
    if (this.session.abortSignal.aborted) this.session = new Session(this.createClient());
    return this.session.watch(operation(this.session), this.timings.requestMs);
  }

  /** Repeats a request through transient faults, for a bounded time. */
  async withRetry<T>(queue: string, operation: (session: Session) => Promise<T>): Promise<T> {
    const deadline = performance.now() + this.timings.patienceMs;
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.request(operation);
      } catch (error) {
        if (this.closed.aborted) throw error;
        const refusal = refusalOf(error, queue);
        if (refusal) throw refusal;
        const problem = `Cannot reach the Service Bus queue "${queue}": ${messageOf(error)}`;
        if (performance.now() > deadline) throw new Error(problem, { cause: error });
        if (attempt === 4) this.logger.warn(`${problem} Still trying.`);
        await sleep(backoff(attempt, 100, 2000), this.closed);
      }
    }
  }

  close(): Promise<void> {
    this.closing.abort();
    return this.session.end(CLOSED);
  }
}
