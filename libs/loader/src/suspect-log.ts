import { idHash, packHashes } from '#compare';
import type { Checkpoint } from '#contracts';
import { metBy, type OrderStore } from '#jobs';
import type { Doc } from '#mapping';

/** How many more ids the tasks of one worker may note, before it is cheaper to compare all records. */
export interface Allowance {
  left: number;
}

/** A task that goes on after a crash meets all that it had written since its checkpoint. A reload meets everything. */
export function newAllowances(): Record<'fresh' | 'resumed', Allowance> {
  return { fresh: { left: 50_000 }, resumed: { left: 250_000 } };
}

/** A document of its own costs about as much as this many ids. */
const PAGE_COST = 100;

/**
 * The ids of one task's writes that met a document, on their way to the status container. Its pages form a chain, and
 * a checkpoint names the last, so a checkpoint either accounts for every such write or names no page.
 */
export class SuspectLog {
  private lastPage?: string;
  /** Undefined once it has given up. */
  private pending?: number[];
  private flushing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Pick<OrderStore, 'addSuspects'>,
    private readonly allowance: Allowance,
    from?: Checkpoint,
  ) {
    this.lastPage = from?.suspects;
    if (!from || from.suspects !== undefined || metBy(from.counts) === 0) this.pending = [];
  }

  add(doc: Doc): void {
    if (!this.pending) return;
    this.allowance.left -= this.pending.length === 0 ? PAGE_COST : 1;
    if (this.allowance.left < 0) this.pending = undefined;
    else this.pending.push(idHash(doc));
  }

  /** Resolves to a page whose chain holds every id that was added before this call. */
  flush(): Promise<string | undefined> {
    const flushed = this.flushing.then(() => this.storePending());
    this.flushing = flushed.catch(() => undefined);
    return flushed;
  }

  private async storePending(): Promise<string | undefined> {
    const { pending } = this;
    if (!pending) return undefined;
    const count = pending.length;
    if (count > 0) this.lastPage = await this.store.addSuspects(packHashes(pending), this.lastPage);
    pending.splice(0, count);
    return this.lastPage;
  }
}
