import type { DocumentFeed } from '#cosmos';
import { Limiter } from '#runtime';
import { MANIFEST_FILE, type Folder, type Manifest } from '#sources';

/**
 * Keeps the manifest. One write of it both adds a file and moves that file's feed on, so whenever a run ends, each
 * document is either in a recorded file or still pending, and never both.
 */
export class Checkpoints {
  private readonly turns = new Limiter(1);
  private readonly pending: Set<DocumentFeed>;

  /**
   * @param version Of the manifest that this run replaces, if there is one.
   * @param chargeOfRun What this run has cost so far.
   */
  constructor(
    private readonly folder: Folder,
    private readonly base: Omit<Manifest, 'pending' | 'finishedAt'>,
    feeds: DocumentFeed[],
    private version: string | undefined,
    private readonly chargeOfRun: () => number,
  ) {
    this.pending = new Set(feeds);
  }

  /** As it would be saved now. */
  get manifest(): Manifest {
    const { files, requestCharge, ...rest } = this.base;
    return {
      ...rest,
      requestCharge: Math.round((requestCharge + this.chargeOfRun()) * 100) / 100,
      pending: [...this.pending].map(({ position }) => position),
      files: files.toSorted((a, b) => (a.name < b.name ? -1 : 1)),
    };
  }

  /** Records that all documents between a feed and the next ones are in `file`, which is stored. */
  advance(from: DocumentFeed, next: DocumentFeed[], file?: Manifest['files'][number]): Promise<Manifest> {
    this.pending.delete(from);
    for (const feed of next) this.pending.add(feed);
    if (file) this.base.files.push(file);
    return this.save();
  }

  /** Throws if another run has taken the export over. */
  save(change: Partial<Manifest> = {}): Promise<Manifest> {
    return this.turns.run(async () => {
      const manifest = { ...this.manifest, ...change };
      const saved = await this.folder.replace(MANIFEST_FILE, `${JSON.stringify(manifest)}\n`, this.version);
      if (!saved) throw new TakenOverError(this.folder);
      this.version = saved.version;
      return manifest;
    });
  }
}

export class TakenOverError extends Error {
  constructor({ canonical }: Folder) {
    super(`Another export is writing to ${canonical}, so this one has stopped.`);
  }
}
