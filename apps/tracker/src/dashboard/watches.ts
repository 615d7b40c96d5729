import {
  Inject,
  Injectable,
  NotFoundException,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
} from '@nestjs/common';
import type { Job } from '#contracts';
import { Connections } from '#jobs';
import { messageOf, Logger } from '#runtime';
import type { StatusStore } from '#status';
import { TRACKER_OPTIONS, TrackerService, type TrackerOptions } from '../tracker.service.js';
import { AccessPolicy } from './access-policy.js';
import type { Reading } from './api.js';
import { JobWatch } from './job-watch.js';
import { SharedRead } from './shared-read.js';

const TEND_MS = 1000;
const STORES_MS = 10_000;
const JOBS_MS = 3800;
const RELEASE_MS = 300_000;
/** Of jobs that nobody is looking at. */
const MOST_HISTORIES = 50;

/** The jobs that the dashboard can show. */
@Injectable()
export class Watches implements OnApplicationBootstrap, OnModuleDestroy {
  private tending?: NodeJS.Timeout;
  private readonly watches = new Map<string, JobWatch>();
  private readonly stores: SharedRead<StatusStore[]>;
  private readonly list: SharedRead<Job[]>;

  constructor(
    private readonly connections: Connections,
    private readonly tracker: TrackerService,
    @Inject(TRACKER_OPTIONS) private readonly scope: TrackerOptions,
    private readonly access: AccessPolicy,
    private readonly logger: Logger,
  ) {
    this.stores = new SharedRead(
      () => connections.account.findStores(scope.statusContainer, scope.database),
      (found) => (found?.length ? STORES_MS : 1000),
    );
    this.list = new SharedRead(
      () => this.readJobs(),
      (jobs) => JOBS_MS + (jobs?.length ?? 0) * 10,
    );
  }

  onApplicationBootstrap(): void {
    if (!this.access.disabledReason) this.tending = setInterval(() => this.tend(), TEND_MS).unref();
  }

  onModuleDestroy(): void {
    clearInterval(this.tending);
  }

  /** Open jobs first, and then the newest. */
  jobs(): Promise<Reading<Job[]>> {
    return this.list.get();
  }

  async find(database: string, id: string): Promise<JobWatch> {
    const known = this.watches.get(`${database}/${id}`);
    if (known) return known;
    const store = (await this.stores.get()).value.find(({ home }) => home.database === database);
    if (!store) throw new NotFoundException('There is no such job.');
    return this.watchOf(store, id);
  }

  /** Samples the running jobs that no page asks about, and frees what has not been looked at for a while. */
  private tend(): void {
    for (const { view, summary } of this.tracker.jobs.values()) {
      if (!summary) continue;
      this.watchOf(view.store, view.job.job)
        .sampleIfDue(view.job, summary)
        .catch((error: unknown) =>
          this.logger.debug(`No sample for the chart: ${messageOf(error)}`, { job: summary.job }),
        );
    }
    const idle = [...this.watches].filter(([, watch]) => performance.now() - watch.watchedAt > RELEASE_MS);
    for (const [, watch] of idle) watch.release();
    const spare = idle.sort(([, a], [, b]) => (b.history.latest?.at ?? 0) - (a.history.latest?.at ?? 0));
    for (const [key] of spare.slice(Math.max(MOST_HISTORIES, this.tracker.jobs.size)))
      this.watches.delete(key);
  }

  private watchOf(store: StatusStore, id: string): JobWatch {
    const key = `${store.home.database}/${id}`;
    let watch = this.watches.get(key);
    if (!watch) {
      watch = new JobWatch(
        this.connections,
        store,
        id,
        async ({ via }) =>
          via === this.connections.via && id === (this.scope.job ?? id)
            ? this.tracker.track(store.home, id)
            : undefined,
        this.logger,
      );
      this.watches.set(key, watch);
    }
    return watch;
  }

  private async readJobs(): Promise<Job[]> {
    const { value: stores, problem } = await this.stores.get();
    if (problem) throw new Error(problem);
    const jobs = (await Promise.all(stores.map((store) => store.listJobs()))).flat();
    return jobs.sort((a, b) => Number(b.open) - Number(a.open) || b.startedAt - a.startedAt);
  }
}
