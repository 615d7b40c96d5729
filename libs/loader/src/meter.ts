import type { WriteResult } from '#cosmos';

/** As `counts[result]++`, which is several times slower. */
export function countResult(counts: Record<WriteResult, number>, result: WriteResult): void {
  if (result === 'created') counts.created++;
  else if (result === 'replaced') counts.replaced++;
  else if (result === 'skipped') counts.skipped++;
  else counts.rejected++;
}

/** Running totals of work done, for rates and metrics. Unlike a checkpoint's counts, they include replays. */
export class Meter {
  created = 0;
  replaced = 0;
  skipped = 0;
  rejected = 0;
  /** Those of the replaced and skipped that gave way to a later or earlier record, and cost no write. */
  unwritten = 0;
  throttled = 0;
  requestCharge = 0;
  /** Bytes of stored files whose records are settled. */
  bytes = 0;

  get records(): number {
    return this.created + this.replaced + this.skipped + this.rejected;
  }

  add(other: Meter, times = 1): this {
    for (const name of Object.keys(this) as Exclude<keyof Meter, 'records' | 'add'>[])
      this[name] += other[name] * times;
    return this;
  }
}
