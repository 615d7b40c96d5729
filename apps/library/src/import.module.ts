import { Inject, Injectable, Module, type DynamicModule, type OnModuleInit } from '@nestjs/common';
import { countsSchema, noCounts, type Counts } from '#contracts';
import { abortable, formatCount, Lifetime, Logger } from '#runtime';
import { ScannerModule, ScannerService, type ScanRequest, type ScanResult } from '#scanner';
import type { JobView, TrackedJob } from '#jobs';
import { TrackerModule, TrackerService } from '#tracker';
import type { JobSummary } from './types.js';

const SCAN_REQUEST = Symbol('ScanRequest');

/** The one job of an import. */
@Injectable()
export class ImportService implements OnModuleInit {
  private result!: ScanResult;
  /** What earlier runs had done. */
  private before!: Counts;
  private tracked!: TrackedJob;

  constructor(
    @Inject(SCAN_REQUEST) private readonly request: ScanRequest,
    private readonly scanner: ScannerService,
    private readonly tracker: TrackerService,
    private readonly lifetime: Lifetime,
    private readonly logger: Logger,
  ) {}

  /** The tracker keeps it fresh. */
  get view(): JobView {
    return this.tracked.view;
  }

  /** The scan comes before the workers start, so that a request that is refused starts nothing. */
  async onModuleInit(): Promise<void> {
    const { result, view } = await abortable(this.scanner.scan(this.request), this.lifetime.signal);
    this.result = result;
    this.before = view.summary();
    this.tracked = this.tracker.adopt(view);
  }

  withThisRun(summary: JobSummary): JobSummary {
    const thisRun = { files: this.result.queued, ...noCounts() };
    for (const name of countsSchema.keyof().options)
      thisRun[name] = Math.max(0, Math.round((summary[name] - this.before[name]) * 100) / 100);
    return { ...summary, thisRun };
  }

  /** Resolves when the job has ended. */
  async load(): Promise<void> {
    const { job, files, queued } = this.result;
    const finished =
      files > queued ? `; ${formatCount(files - queued)} need no queueing, from an earlier run` : '';
    this.logger.info(`Job ${job}: ${formatCount(queued)} files queued${finished}.`);
    await this.tracked.untilEnded();
  }
}

@Module({ imports: [ScannerModule, TrackerModule], providers: [ImportService] })
export class ImportModule {
  static register(request: ScanRequest): DynamicModule {
    return { module: ImportModule, providers: [{ provide: SCAN_REQUEST, useValue: request }] };
  }
}
