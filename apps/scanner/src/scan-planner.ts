import type { ListedFile, Mapping } from '#contracts';
import { planScanOf, type JobView, type ScanCommit, type ScanPlan } from '#jobs';
import { sleep, type Logger } from '#runtime';
import { nothingToImport, type Source, type Sources } from '#sources';
import { placesOf, withHeldPlaces } from './held-places.js';
import { describeRefusals } from './refusals.js';
import { describeReordering } from './reordering.js';
import type { ScanRequest } from './scan-request.js';
import { Screening, type ScreeningInput } from './screening.js';
import { Settling } from './settling.js';
import { addSkipped, listSource, type SourceListing } from './source-listing.js';

/** A scan that is ready to be committed. */
export interface PlannedScan extends Omit<ScanCommit, 'options'> {
  mapping: Mapping;
  /** What the user must be told as soon as it is committed. */
  warning?: string;
}

/** A listing, and what it would change if all its new files passed the checks. */
export interface ListedScan extends Pick<ScanCommit, 'base' | 'kind' | 'plan'> {
  listing: SourceListing;
  /** All that is new, also what the plan leaves out because it is still changing. */
  found: ListedFile[];
}

/** Decides what the scans of one request queue. It only reads, and remembers what a watcher's next pass needs. */
export class ScanPlanner {
  readonly source: Source;
  private readonly screening: Screening;
  private readonly settling?: Settling;

  constructor(
    private readonly request: ScanRequest,
    sources: Sources,
    private readonly signal: AbortSignal,
    private readonly logger: Logger,
  ) {
    this.source = sources.resolve(request.source);
    this.screening = new Screening(request, sources);
    this.settling = request.settleMs ? new Settling(request.settleMs) : undefined;
  }

  /** Where new files have to settle, it waits once and lists again. Those that are still changing are left for later. */
  async list(base: JobView | undefined, kind: ScanCommit['kind']): Promise<ListedScan> {
    for (let waited = false; ; waited = true) {
      const listedAt = performance.now();
      const scan = await this.listOnce(base, kind);
      const { plan, listing } = scan;
      const fresh = plan.added.map(({ file }) => file);
      const { unsettled, waitMs = 0 } = this.settling?.observe(fresh, listedAt) ?? {};
      if (!unsettled?.size) return scan;
      if (waited) {
        for (const { name } of unsettled) addSkipped(listing, { file: name, reason: 'still changing' });
        return { ...scan, plan: { ...plan, added: plan.added.filter(({ file }) => !unsettled.has(file)) } };
      }
      await sleep(waitMs, this.signal);
      this.signal.throwIfAborted();
    }
  }

  async screen(
    { base, kind, plan: listed, listing, found }: ListedScan,
    target: Pick<ScreeningInput, 'partitionKey' | 'probe'>,
  ): Promise<PlannedScan> {
    const fresh = listed.added.map(({ file }) => file);
    const { mapping, hasTtl, refusals } = await this.screening.screen({
      ...target,
      base,
      fresh,
      listed: listing.files,
    });
    const paths = new Set(refusals.map(({ file }) => file.path));
    const plan: ScanPlan = {
      ...listed,
      added: listed.added.filter(({ file }) => !paths.has(file.path)),
      refused: refusals.map(({ file }) => file),
    };
    const queued = new Set(plan.added);
    const outcome = {
      // Generated ids of two files never meet, so their order does not matter.
      held: mapping.generateId ? undefined : placesOf(found.filter((file) => !queued.has(file))),
      skippedFiles: listing.skippedFiles,
      skipped: listing.skipped.length > 0 ? listing.skipped : undefined,
      hasTtl: hasTtl || (kind === 'restart' ? undefined : base?.job.scan.hasTtl),
      error: describeRefusals(refusals),
    };
    return { base, kind, plan, mapping, outcome, warning: describeReordering({ base, kind, plan }) };
  }

  private async listOnce(base: JobView | undefined, kind: ScanCommit['kind']): Promise<ListedScan> {
    const { include, exclude, watch } = this.request;
    const listing = await listSource(
      this.source,
      {
        include,
        exclude,
        takesLeftovers: !base?.job.forgotten && base?.job.spec.mapping.pinned?.format === 1,
      },
      ({ file, reason }) => this.logger.debug(`Skipped: ${reason}`, { file }),
      this.signal,
    );
    if (listing.files.length === 0 && !watch) {
      const [first] = listing.skipped;
      const error = nothingToImport(
        this.source,
        listing.skippedFiles,
        first && { file: first.examples[0], reason: first.reason },
      );
      const id = base?.job.open && base.job.job;
      if (id) error.message += ` Job ${id} is unfinished; "cosmos-ingest cancel ${id}" ends it.`;
      throw error;
    }
    const plan = planScanOf(base, listing.files, kind);
    if (kind !== 'restart') plan.added = withHeldPlaces(plan.added, base?.job.scan.held);
    return { base, kind, plan, listing, found: plan.added };
  }
}
