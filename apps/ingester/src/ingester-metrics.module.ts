import { Injectable, Module, type OnModuleInit } from '@nestjs/common';
import { CosmosAccount } from '#jobs';
import type { JobUsage } from '#loader';
import { MetricsService } from '#platform/http';
import { IngesterModule } from './ingester.module.js';
import { IngesterService } from './ingester.service.js';
import { ProcessPool } from './process-pool.js';
import type { UsageReport } from './usage.js';

const LATENCY_BUCKETS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15];

/** Adds up the work of this process and of its children. */
@Injectable()
class IngesterMetrics implements OnModuleInit {
  constructor(
    private readonly metrics: MetricsService,
    private readonly account: CosmosAccount,
    private readonly ingester: IngesterService,
    private readonly pool: ProcessPool,
  ) {}

  onModuleInit(): void {
    const { metrics } = this;
    const records = metrics.jobCounter('records_total', 'Records settled.', ['result']);
    const throttled = metrics.jobCounter('throttled_operations_total', 'Writes answered with 429.');
    const requestUnits = metrics.jobCounter('request_units_total', 'RU charged for writes.');
    const bytes = metrics.jobCounter('source_bytes_total', 'Bytes of source files loaded.');
    const files = metrics.gauge('files_in_hand', 'Files being loaded.', ['job']);
    const latency = metrics.histogram(
      'write_duration_seconds',
      'Time of each write request to Cosmos DB.',
      LATENCY_BUCKETS,
    );
    const latest = new Map<number, JobUsage[]>();

    const count = (pid: number, { jobs, writeSeconds }: UsageReport): void => {
      if (jobs.length > 0) latest.set(pid, jobs);
      else latest.delete(pid);
      for (const seconds of writeSeconds) latency.observe(seconds);
      for (const { job, ...usage } of jobs) {
        for (const [result, amount] of Object.entries(usage.records)) records({ job, result }, amount);
        throttled({ job }, usage.throttled);
        // A difference of sums of fractions can come out just below zero.
        requestUnits({ job }, Math.max(0, usage.requestCharge));
        bytes({ job }, Math.max(0, usage.bytes));
      }
    };
    this.pool.onUsage = count;
    this.account.cosmos.onWrite = (seconds) => latency.observe(seconds);
    metrics.beforeScrape(() => {
      count(process.pid, { jobs: this.ingester.takeUsage(), writeSeconds: [] });
      files.reset();
      for (const usage of [...latest.values()].flat()) files.inc({ job: usage.job }, usage.files);
    });
  }
}

@Module({ imports: [IngesterModule], providers: [IngesterMetrics] })
export class IngesterMetricsModule {}
