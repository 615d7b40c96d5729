import { Injectable } from '@nestjs/common';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';

const PREFIX = 'cosmos_ingest_';
/** Several scrapes see a job's last figures before its series go. */
const KEEP_JOB_MS = 15 * 60_000;

type JobLabels = { job: string } & Record<string, string>;
export type JobCounter = (labels: JobLabels, amount: number) => void;

/** The application's metrics. It has a registry of its own, as several applications may share a process. */
@Injectable()
export class MetricsService {
  private readonly registry = new Registry();
  private readonly collectors: (() => void)[] = [];
  /** With the series that was counted longest ago first. */
  private readonly jobSeries = new Map<string, { countedAt: number; remove: () => void }>();

  constructor() {
    const cpu = this.counter('cpu_seconds_total', 'CPU time of this process.');
    const memory = this.gauge('resident_memory_bytes', 'Memory of this process.');
    this.beforeScrape(() => {
      const { user, system } = process.cpuUsage();
      cpu.reset();
      cpu.inc((user + system) / 1e6);
      memory.set(process.memoryUsage.rss());
    });
  }

  counter(name: string, help: string, labelNames: string[] = []): Counter {
    return new Counter({ name: PREFIX + name, help, labelNames, registers: [this.registry] });
  }

  gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ name: PREFIX + name, help, labelNames, registers: [this.registry] });
  }

  histogram(name: string, help: string, buckets: number[]): Histogram {
    return new Histogram({ name: PREFIX + name, help, buckets, registers: [this.registry] });
  }

  /** A counter with a `job` label. A series that is no longer counted, not even by 0, is dropped after a while. */
  jobCounter(name: string, help: string, otherLabels: string[] = []): JobCounter {
    const counter = this.counter(name, help, ['job', ...otherLabels]);
    return (labels, amount) => {
      const key = JSON.stringify([name, labels]);
      counter.inc(labels, amount);
      if (!this.jobSeries.delete(key)) this.dropOldSeries();
      this.jobSeries.set(key, { countedAt: performance.now(), remove: () => counter.remove(labels) });
    };
  }

  beforeScrape(collect: () => void): void {
    this.collectors.push(collect);
  }

  scrape(): Promise<string> {
    for (const collect of this.collectors) collect();
    this.dropOldSeries();
    return this.registry.metrics();
  }

  private dropOldSeries(): void {
    for (const [key, { countedAt, remove }] of this.jobSeries) {
      if (performance.now() - countedAt < KEEP_JOB_MS) return;
      remove();
      this.jobSeries.delete(key);
    }
  }
}
