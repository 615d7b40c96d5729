import { Inject, Injectable, type OnApplicationBootstrap, type OnModuleDestroy } from '@nestjs/common';
import { TargetGoneError } from '#cosmos';
import { JobForgottenError, JobNotFoundError, type JobView } from '#jobs';
import { MetricsService } from '#platform/http';
import { PlatformService } from '#platform/nest';
import { AccessError, Lifetime, Logger, messageOf, repeat, UsageError } from '#runtime';
import type { ScanRequest } from './scan-request.js';
import type { ScanResult } from './scan-result.js';
import { ScannerService } from './scanner.service.js';

export const WATCH_OPTIONS = Symbol('WatchOptions');

export interface WatchOptions {
  request: ScanRequest;
  everyMs: number;
  onScan: (result: ScanResult) => void;
}

const RETRY_MS = 2000;

/** Scans again and again. It ends only where that cannot come right: wrong settings or credentials, or no job or container. */
@Injectable()
export class WatchService implements OnApplicationBootstrap, OnModuleDestroy {
  private job?: JobView;
  private lastError?: string;
  private scanning?: Promise<void>;

  constructor(
    @Inject(WATCH_OPTIONS) private readonly options: WatchOptions,
    private readonly scanner: ScannerService,
    private readonly platform: PlatformService,
    private readonly metrics: MetricsService,
    private readonly lifetime: Lifetime,
    private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    const { everyMs, onScan } = this.options;
    const scans = this.metrics.counter('scans_total', 'Passes over the source.', ['job']);
    const queued = this.metrics.counter('queued_files_total', 'Files put on the queue.', ['job']);
    const step = async (): Promise<void> => {
      const result = await this.scan();
      scans.inc({ job: result.job });
      queued.inc({ job: result.job }, result.queued);
      onScan(result);
    };
    this.platform.addReadinessCheck(() => this.job !== undefined);
    this.scanning = repeat(
      step,
      () => (this.job ? everyMs : Math.min(everyMs, RETRY_MS)),
      this.lifetime.signal,
      (error) => this.recover(error),
    );
  }

  async onModuleDestroy(): Promise<void> {
    this.lifetime.end();
    await this.scanning;
  }

  private async scan(): Promise<ScanResult> {
    const { request } = this.options;
    const { view, result } = await (this.job
      ? this.scanner.rescan(request, this.job)
      : this.scanner.scan(request));
    this.job = view;
    const { job, queued, error } = result;
    if (queued > 0)
      this.logger.info(view.job.control === 'run' ? 'Queued files' : 'Found files, which wait for a resume', {
        job,
        files: queued,
      });
    if (error && error !== this.lastError) this.logger.error(error, { job });
    this.lastError = error;
    return result;
  }

  private recover(error: Error): void {
    const hopeless = [AccessError, JobForgottenError, TargetGoneError].some((kind) => error instanceof kind);
    if (hopeless || (error instanceof UsageError && !this.job)) return this.lifetime.fail(error);
    if (error instanceof JobNotFoundError) this.job = undefined;
    this.logger.warn(`The scan will be tried again: ${messageOf(error)}`);
  }
}
