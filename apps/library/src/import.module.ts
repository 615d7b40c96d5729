import { Inject, Injectable, Module, type DynamicModule, type OnModuleInit } from '@nestjs/common';
import { abortable, formatCount, Lifetime, Logger } from '#runtime';
import { ScannerModule, ScannerService, type OpenJob, type ScanRequest } from '#scanner';
import type { JobView } from '#status';
import { TRACKER_OPTIONS, TrackerModule, TrackerService, type TrackerOptions } from '#tracker';

const SCAN_REQUEST = Symbol('ScanRequest');

/** The one job of an import. */
@Injectable()
export class ImportService implements OnModuleInit {
  private opened!: OpenJob;
  private tracked!: NonNullable<Awaited<ReturnType<TrackerService['track']>>>;

  constructor(
    @Inject(SCAN_REQUEST) private readonly request: ScanRequest,
    @Inject(TRACKER_OPTIONS) private readonly trackerOptions: TrackerOptions,
    private readonly scanner: ScannerService,
    private readonly tracker: TrackerService,
    private readonly lifetime: Lifetime,
    private readonly logger: Logger,
  ) {}

  /** The tracker keeps it fresh. */
  get view(): JobView {
    return this.tracked.view;
  }

  /** The job is opened before the workers start, as the tracker must look after no other. */
  onModuleInit(): Promise<void> {
    return abortable(this.open(), this.lifetime.signal);
  }

  /** Queues the files, and resolves when the job has ended. */
  async load(): Promise<void> {
    const { job, files, queued } = await this.opened.scan();
    const finished =
      files > queued ? `; ${formatCount(files - queued)} need no queueing, from an earlier run` : '';
    this.logger.info(`Job ${job}: ${formatCount(queued)} files queued${finished}.`);
    await this.tracked.untilEnded();
  }

  private async open(): Promise<void> {
    const { store, job } = (this.opened = await this.scanner.open(this.request));
    this.trackerOptions.job = job;
    const tracked = await this.tracker.track(store.home, job);
    if (!tracked) throw new Error(`The job ${job} is no longer in the status container.`);
    this.tracked = tracked;
  }
}

@Module({ imports: [ScannerModule, TrackerModule], providers: [ImportService] })
export class ImportModule {
  static register(request: ScanRequest): DynamicModule {
    return { module: ImportModule, providers: [{ provide: SCAN_REQUEST, useValue: request }] };
  }
}
