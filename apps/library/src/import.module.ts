import { Inject, Injectable, Module, type DynamicModule, type OnModuleInit } from '@nestjs/common';
import { abortable, formatCount, Lifetime, Logger } from '#runtime';
import { ScannerModule, ScannerService, type ScanRequest, type ScanResult } from '#scanner';
import type { JobView, TrackedJob } from '#jobs';
import { TrackerModule, TrackerService } from '#tracker';

const SCAN_REQUEST = Symbol('ScanRequest');

/** The one job of an import. */
@Injectable()
export class ImportService implements OnModuleInit {
  private result!: ScanResult;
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
    this.tracked = this.tracker.adopt(view);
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
