import type { JobSpec } from '#contracts';
import { BulkWriter, describeTarget, type Cosmos, type WriterKind } from '#cosmos';
import { shared } from '#runtime';

type Target = JobSpec['target'];

/** A writer has learnt its partitions' limits, which is worth keeping between one job's tasks and the next's. */
const KEEP_MS = 60_000;

export async function openWriter(cosmos: Cosmos, target: Target, kind: WriterKind): Promise<BulkWriter> {
  return BulkWriter.open(cosmos, await describeTarget(cosmos, target), kind);
}

/** The one writer of each container that is in use. */
export class Writers {
  private readonly writers = new Map<string, Promise<BulkWriter>>();
  private readonly usedAt = new Map<string, number>();

  constructor(private readonly open: (target: Target) => Promise<BulkWriter>) {}

  async of(target: Target): Promise<BulkWriter> {
    this.usedAt.set(target.rid, performance.now());
    const writer = await shared(this.writers, target.rid, () => this.open(target));
    if (writer.gone) throw writer.gone;
    return writer;
  }

  /** Lets go of the writers that none of these targets has needed for a while. */
  evictUnused(inUse: Iterable<Target>): void {
    const now = performance.now();
    for (const { rid } of inUse) this.usedAt.set(rid, now);
    for (const [rid, at] of this.usedAt) {
      if (now - at < KEEP_MS) continue;
      this.usedAt.delete(rid);
      this.writers.delete(rid);
    }
  }
}
