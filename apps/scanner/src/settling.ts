import { fileId, type SourceFile } from '#contracts';

/** Tells the files that have stopped changing. It goes by what listings showed, as a file's own time may be anything. */
export class Settling {
  /** When each version that waits was first seen. */
  private seenAt = new Map<string, number>();

  constructor(private readonly settleMs: number) {}

  /**
   * Takes the new versions from a listing that has just ended. Returns those that must wait, and how long it is until
   * all of them could be queued.
   */
  observe(files: readonly SourceFile[], listedAt: number): { unsettled: Set<SourceFile>; waitMs: number } {
    const now = performance.now();
    const before = this.seenAt;
    const unsettled = new Set<SourceFile>();
    let waitMs = 0;
    this.seenAt = new Map();
    for (const file of files) {
      const id = fileId(file);
      const seenAt = before.get(id) ?? now;
      this.seenAt.set(id, seenAt);
      if (listedAt - seenAt >= this.settleMs) continue;
      unsettled.add(file);
      // A timer may fire a little early.
      waitMs = Math.max(waitMs, Math.ceil(seenAt + this.settleMs - now) + 5);
    }
    return { unsettled, waitMs };
  }
}
