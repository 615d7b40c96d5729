import { Injectable, Module, type OnApplicationBootstrap } from '@nestjs/common';
import { MetricsService } from '#platform/http';
import { TrackerModule } from './tracker.module.js';
import { TrackerService } from './tracker.service.js';

@Injectable()
class TrackerMetrics implements OnApplicationBootstrap {
  constructor(
    private readonly metrics: MetricsService,
    private readonly tracker: TrackerService,
  ) {}

  onApplicationBootstrap(): void {
    const { metrics, tracker } = this;
    const reports = metrics.jobCounter('reports_total', 'File reports folded into the status container.');
    const jobs = metrics.gauge('open_jobs', 'Jobs that have not ended.');
    const files = metrics.gauge('open_job_files', 'The files of those jobs.', ['job', 'state']);
    tracker.onReports = (job, count) => reports({ job }, count);
    metrics.beforeScrape(() => {
      const open = tracker.openJobs();
      jobs.set(open.length);
      files.reset();
      for (const { job, summary } of open) {
        reports({ job }, 0);
        for (const [state, count] of Object.entries(summary?.filesByState ?? {}))
          files.inc({ job, state }, count);
      }
    });
  }
}

@Module({ imports: [TrackerModule], providers: [TrackerMetrics] })
export class TrackerMetricsModule {}
