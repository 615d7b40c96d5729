import type { ListedFile } from '#contracts';
import type { JobView } from '#jobs';

/** Keeps a file's place in the order while a watcher holds it back, because it is still being written or was refused. */
export class HeldPlaces {
  /** By path, the scan that first saw a version that the job does not have yet. */
  private firstSeen = new Map<string, number>();
  private run?: number;

  /** Takes all that a listing would add, and returns it with those places. */
  apply(added: readonly ListedFile[], base: JobView | undefined): ListedFile[] {
    const before = this.firstSeen;
    this.firstSeen = new Map();
    return added.map((listed) => {
      const { path } = listed.file;
      const seen = before.get(path) ?? listed.scan;
      const queuedSince = (base?.file(path)?.listed.scan ?? 0) >= seen;
      const first = queuedSince ? listed.scan : seen;
      this.firstSeen.set(path, first);
      return first < (listed.place ?? listed.scan) ? { ...listed, place: first } : listed;
    });
  }

  /** A place means nothing in a later run, which another process may begin. */
  inRun(run: number): void {
    if (this.run !== undefined && this.run !== run) this.firstSeen.clear();
    this.run = run;
  }
}
