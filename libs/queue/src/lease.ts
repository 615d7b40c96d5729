/** A moment on two clocks, which mean the same in every process of a machine. */
export interface Instant {
  /** It cannot be set back, but may stand still while the machine is suspended. */
  monotonic: number;
  wall: number;
}

function monotonicNow(): number {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds * 1e3 + nanoseconds / 1e6;
}

export function instantNow(): Instant {
  return { monotonic: monotonicNow(), wall: Date.now() };
}

/** How long a message's lock is known to hold. Once lost, it stays lost. */
export class Lease {
  /** Without one, the lock holds until it is revoked. */
  deadline?: Instant;
  onExtended?: (deadline: Instant) => void;
  private readonly controller = new AbortController();
  readonly lost = this.controller.signal;

  /** It reads the clocks, because a process that was stopped runs other code before its overdue timers. */
  readonly held = (): boolean => {
    const { deadline } = this;
    if (deadline && (Date.now() >= deadline.wall || monotonicNow() >= deadline.monotonic)) this.revoke();
    return !this.lost.aborted;
  };

  extend(deadline: Instant): void {
    this.deadline = deadline;
    this.onExtended?.(deadline);
  }

  revoke(): void {
    this.controller.abort();
  }
}
