import { Dice } from '../chaos/dice.js';
import { Process, Scheduler } from './scheduler.js';

/** How often each fault strikes, in a run that has it at all. */
const RATES = {
  staleRead: 0.4,
  lostReply: 0.06,
  slowRequest: 0.03,
  failedRequest: 0.02,
  slowWrite: 0.05,
  failedSend: 0.08,
  failedSettlement: 0.08,
  repeatedMessage: 0.15,
  lateMessage: 0.15,
  vanishingLock: 0.1,
  failedDownload: 0.02,
};
type Fault = keyof typeof RATES;

/** A replica is at most this far behind. */
export const MOST_STALE_MS = 10_000;
export const REQUEST_TIMEOUT_MS = 15_000;

/** What the parts of one run share: its time, its dice, its faults and its trace. */
export class Simulation extends Scheduler {
  readonly dice: Dice;
  readonly trace: string[] = [];
  /** The first thing that went wrong. It ends the run. */
  violation?: string;
  /** Each run has only some kinds of fault, so that the rare effects of one are not drowned by the others. */
  faults: Set<Fault>;
  private readonly mostSkewMs: number;
  private processes = 0;

  /** @param verbose Whether the trace also shows what the servers and the processes' logs see. */
  constructor(
    seed: number,
    readonly verbose = false,
  ) {
    super();
    this.dice = new Dice(seed);
    const share = this.dice.pick([0, 0.3, 0.6, 1]);
    this.faults = new Set((Object.keys(RATES) as Fault[]).filter(() => this.chance(share)));
    this.mostSkewMs = this.dice.pick([0, 1000, 60_000]);
    this.note(`faults: ${[...this.faults].join(' ') || 'none'}; clocks within ${this.mostSkewMs} ms`);
  }

  chance(probability: number): boolean {
    return this.dice.next() < probability;
  }

  /** A whole number, both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.dice.next() * (most - least + 1));
  }

  strikes(fault: Fault): boolean {
    return this.faults.has(fault) && this.chance(RATES[fault]);
  }

  latency(): number {
    return this.strikes('slowRequest') ? this.between(100, 4000) : this.between(1, 25);
  }

  note(text: string): void {
    this.trace.push(`${(this.now / 1000).toFixed(3).padStart(9)} ${text}`);
  }

  detail(text: () => string): void {
    if (this.verbose) this.note(`    ${text()}`);
  }

  violate(what: string): void {
    if (!this.violation) this.note(`VIOLATION: ${what}`);
    this.violation ??= what;
  }

  /** Starts a process, which ends when `main` does. */
  spawn(kind: string, main: (process: Process) => Promise<void>, inMs = 0): Process {
    const process = new Process(
      `${kind}-${++this.processes}`,
      this.between(-this.mostSkewMs, this.mostSkewMs),
    );
    this.after(inMs, process, () => {
      void main(process)
        .catch((error: Error) => {
          this.note(`${process.name} fails: ${error.message}`);
          if (error instanceof TypeError || error instanceof RangeError) this.violate(String(error.stack));
        })
        .finally(() => (process.alive = false));
    });
    return process;
  }

  /** A request of the present process. The server acts on it even if that process has died meanwhile. */
  request<T>(serve: () => T, thereMs = this.latency()): Promise<T> {
    const caller = this.current;
    return new Promise((resolve, reject: (error: Error) => void) => {
      this.after(thereMs, undefined, () => {
        try {
          const answer = serve();
          this.after(this.latency(), caller, () => resolve(answer));
        } catch (error) {
          this.after(this.latency(), caller, () => reject(error as Error));
        }
      });
    });
  }
}
