export interface Lease {
  /** The holder waits for its consumer. If that lasts while others queue, `drop` must let go of the memory. */
  pause(drop: () => void): void;
  /** Whether the lease still holds after a pause. */
  resume(): boolean;
  release(): void;
}

interface Holder {
  bytes: number;
  pausedAt?: number;
  drop?: () => void;
}

/**
 * Shares memory among readers, first come first served; one that needs more than all of it runs alone.
 * A reader holds one lease and never waits while it does, and a lease that lies idle is taken back,
 * so neither a stalled nor a forgotten reader can block the others.
 */
export class Budget {
  private readonly holders = new Set<Holder>();
  private readonly queue: { holder: Holder; admit: () => void }[] = [];
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly bytes: number,
    private readonly idleMs: number,
  ) {}

  async acquire(bytes: number): Promise<Lease> {
    const holder: Holder = { bytes };
    await new Promise<void>((admit) => {
      this.queue.push({ holder, admit });
      this.serve();
    });
    return {
      pause: (drop) => {
        holder.pausedAt = Date.now();
        holder.drop = drop;
      },
      resume: () => {
        holder.pausedAt = undefined;
        return this.holders.has(holder);
      },
      release: () => {
        this.holders.delete(holder);
        this.serve();
      },
    };
  }

  private serve(): void {
    clearTimeout(this.timer);
    while (this.queue.length > 0 && this.makeRoom(this.queue[0].holder.bytes)) {
      const [{ holder, admit }] = this.queue.splice(0, 1);
      this.holders.add(holder);
      admit();
    }
    if (this.queue.length > 0) this.timer = setTimeout(() => this.serve(), this.idleMs / 4);
  }

  private makeRoom(bytes: number): boolean {
    let used = [...this.holders].reduce((sum, holder) => sum + holder.bytes, 0);
    for (const holder of this.holders) {
      if (used + bytes <= this.bytes) break;
      if (holder.pausedAt === undefined || Date.now() - holder.pausedAt < this.idleMs) continue;
      holder.drop?.();
      this.holders.delete(holder);
      used -= holder.bytes;
    }
    return this.holders.size === 0 || used + bytes <= this.bytes;
  }
}
