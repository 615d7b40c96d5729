const START = Date.UTC(2030, 0, 1);

/** A simulated process. Its code runs only in the events that the scheduler gives it. */
export class Process {
  alive = true;
  frozenUntil = 0;
  /** It cannot reach the status container until then. */
  cutOffUntil = 0;

  /** @param skewMs How far its date is ahead of the servers'. */
  constructor(
    readonly name: string,
    readonly skewMs = 0,
  ) {}
}

/** It stands in for Node's `Timeout`. */
class Timer {
  cleared = false;
  at = 0;
  order = 0;

  constructor(
    readonly run: () => void,
    readonly owner?: Process,
    readonly everyMs?: number,
  ) {}

  unref(): this {
    return this;
  }
}

function isBefore(a: Timer, b: Timer): boolean {
  return a.at < b.at || (a.at === b.at && a.order < b.order);
}

/** Replaces properties, and returns what puts them back. */
export function replace(target: object, values: Record<string, unknown>): () => void {
  const before = Object.keys(values).map(
    (key) => [key, Object.getOwnPropertyDescriptor(target, key)] as const,
  );
  for (const [key, value] of Object.entries(values))
    Object.defineProperty(target, key, { value, configurable: true, writable: true });
  return () => {
    for (const [key, descriptor] of before) {
      if (descriptor) Object.defineProperty(target, key, descriptor);
      else Reflect.deleteProperty(target, key);
    }
  };
}

/**
 * Virtual time for many processes in one. Each event belongs to a process, and all the promises that it sets off
 * run before the next event; so timers and clocks know whose they are, and a process can be frozen or killed.
 */
export class Scheduler {
  /** Milliseconds since the start. */
  now = 0;
  events = 0;
  /** Undefined in a server's event. */
  current?: Process;
  /** A binary heap. */
  private readonly timers: Timer[] = [];
  private added = 0;

  get serverDate(): number {
    return START + Math.floor(this.now);
  }

  /** Without an owner it is a server's event, which must not resolve any promise. */
  after(ms: number, owner: Process | undefined, run: () => void, everyMs?: number): Timer {
    return this.add(new Timer(run, owner, everyMs), this.now + ms);
  }

  /** Runs events, with the global timers, clocks and `Math.random` replaced, until `isOver`. */
  async run(random: () => number, isOver: () => boolean): Promise<void> {
    const { setImmediate } = globalThis;
    const clear = (timer?: Timer): void => void (timer && (timer.cleared = true));
    const undo = [
      replace(globalThis, {
        setTimeout: (run: () => void, ms = 0) => this.after(Math.max(1, ms), this.current, run),
        setInterval: (run: () => void, ms: number) => this.after(ms, this.current, run, ms),
        setImmediate: (run: () => void) => this.after(0.01, this.current, run),
        clearTimeout: clear,
        clearInterval: clear,
        performance: { now: () => this.now },
      }),
      replace(process, { hrtime: () => [Math.floor(this.now / 1000), (this.now % 1000) * 1e6] }),
      replace(Date, { now: () => this.serverDate + (this.current?.skewMs ?? 0) }),
      replace(Math, { random }),
    ];
    try {
      while (!isOver() && this.timers.length > 0) {
        if (this.step()) await new Promise((resolve) => setImmediate(resolve));
      }
    } finally {
      for (const restore of undo) restore();
    }
  }

  /** Returns whether a process ran. */
  private step(): boolean {
    const timer = this.take();
    const { owner } = timer;
    if (timer.cleared || owner?.alive === false) return false;
    this.now = timer.at;
    if (owner && owner.frozenUntil > this.now) {
      // What came meanwhile runs in no particular order.
      this.add(timer, owner.frozenUntil + Math.random());
      return false;
    }
    if (timer.everyMs) this.add(timer, this.now + timer.everyMs);
    this.current = owner;
    this.events++;
    timer.run();
    return owner !== undefined;
  }

  private add(timer: Timer, at: number): Timer {
    const { timers } = this;
    timer.at = at;
    timer.order = this.added++;
    let index = timers.length;
    for (let parent; index > 0 && isBefore(timer, timers[(parent = (index - 1) >> 1)]); index = parent)
      timers[index] = timers[parent];
    return (timers[index] = timer);
  }

  private take(): Timer {
    const { timers } = this;
    const first = timers[0];
    const last = timers.pop()!;
    let index = 0;
    for (let child; (child = index * 2 + 1) < timers.length; index = child) {
      if (child + 1 < timers.length && isBefore(timers[child + 1], timers[child])) child++;
      if (!isBefore(timers[child], last)) break;
      timers[index] = timers[child];
    }
    if (timers.length > 0) timers[index] = last;
    return first;
  }
}
