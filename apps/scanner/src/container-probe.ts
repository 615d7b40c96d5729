import type { Job, Mapping, SourceFile } from '#contracts';
import { documentExists, type Cosmos } from '#cosmos';
import { readStart, sampleFiles, spread, type FileSample } from '#formats';
import type { JobRepository } from '#jobs';
import type { Doc } from '#mapping';
import { Limiter, UsageError } from '#runtime';
import type { Sources } from '#sources';

export type Identity = Pick<Doc, 'id' | 'key'>;

/** A record's id and key as this scan would store it, and as something else may have. */
export interface Rival {
  ours: Identity;
  theirs: Identity;
}

const READS_AT_ONCE = 8;
const RIVALS_READ = 24;

function documentsOf({ records }: FileSample): Doc[] {
  return records.filter((record) => record.problem === undefined);
}

/** A file that a mapping cannot read gave no documents under it. */
function noneIfUnreadable(error: unknown): never[] {
  if (error instanceof UsageError) return [];
  throw error;
}

export function identityText({ id, key }: Identity): string {
  return JSON.stringify([id, key]);
}

/** Finds out, within one scan, what a container that exists already holds of the source's records. */
export class ContainerProbe {
  private readonly limiter = new Limiter(READS_AT_ONCE);
  private jobs?: Promise<Job[]>;

  /** @param repository Undefined where the status container does not exist yet. */
  constructor(
    private readonly cosmos: Cosmos,
    private readonly sources: Pick<Sources, 'open'>,
    private readonly target: Job['spec']['target'],
    readonly repository: JobRepository | undefined,
  ) {}

  /** The jobs that have loaded this container, newest first. */
  async earlierJobs(): Promise<Job[]> {
    this.jobs ??= this.repository?.listJobs().then(({ jobs }) => jobs);
    return ((await this.jobs) ?? []).filter(({ spec }) => spec.target.rid === this.target.rid);
  }

  holds(identity: Identity): Promise<boolean> {
    return this.limiter.run(() => documentExists(this.cosmos, this.target, identity));
  }

  /** Looks at a few of the records for one that is stored only as its rival, and so would be stored twice. */
  async findDouble(rivals: readonly Rival[]): Promise<Rival | undefined> {
    const chosen = spread(rivals, RIVALS_READ);
    const doubled = await Promise.all(
      chosen.map(async ({ ours, theirs }) => (await this.holds(theirs)) && !(await this.holds(ours))),
    );
    return chosen[doubled.indexOf(true)];
  }

  /** The sampled records to which the two mappings give different ids or keys. */
  async rivals(files: readonly SourceFile[], mapping: Mapping, other: Mapping): Promise<Rival[]> {
    const [our, their] = [await this.sample(files, mapping), await this.sample(files, other)];
    return [...our].flatMap(([place, ours]) => {
      const theirs = their.get(place);
      return theirs && identityText(theirs) !== identityText(ours) ? { ours, theirs } : [];
    });
  }

  /** The first documents that a file would have given, had its bytes been those of the file `as`. */
  documentsAs(file: SourceFile, as: SourceFile, mapping: Mapping, bytes: number): Promise<Doc[]> {
    const source = this.sources.open(file);
    const options = { mapping, partitionKey: this.target.partitionKey };
    return readStart(
      { file: { ...as, size: file.size }, read: (start, end) => source.read(start, end) },
      options,
      bytes,
    ).then(documentsOf, noneIfUnreadable);
  }

  private async sample(files: readonly SourceFile[], mapping: Mapping): Promise<Map<string, Identity>> {
    const options = { mapping, partitionKey: this.target.partitionKey };
    const samples = await sampleFiles(files, (file) => this.sources.open(file), options).catch(
      noneIfUnreadable,
    );
    return new Map(
      samples.flatMap((sample) =>
        documentsOf(sample).map(
          ({ offset, id, key }) => [`${offset} ${sample.source.file.path}`, { id, key }] as const,
        ),
      ),
    );
  }
}
