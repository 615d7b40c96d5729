import {
  Inject,
  Injectable,
  NotFoundException,
  type OnApplicationBootstrap,
  type OnModuleDestroy,
} from '@nestjs/common';
import type { Job } from '#contracts';
import { CosmosAccount, Dispatcher, type JobRepository } from '#jobs';
import { PLATFORM_OPTIONS, type PlatformOptions } from '#platform/nest';
import { Broker } from '#queue';
import { messageOf, Logger } from '#runtime';
import { TrackerService } from '../tracker.service.js';
import { AccessPolicy } from './access-policy.js';
import type { Reading } from './api.js';
import { JobWatch, type Borrow } from './job-watch.js';
import { SharedRead } from './shared-read.js';

const TEND_MS = 1000;
const REPOSITORIES_MS = 10_000;
const JOBS_MS = 3800;
const RELEASE_MS = 300_000;
/** Of jobs that nobody is looking at. */
const MOST_HISTORIES = 50;

/** The jobs that the dashboard can show. */
@Injectable()
export class Watches implements OnApplicationBootstrap, OnModuleDestroy {
  private tending?: NodeJS.Timeout;
  private readonly watches = new Map<string, JobWatch>();
  private readonly repositories: SharedRead<JobRepository[]>;
  private readonly list: SharedRead<Job[]>;

  constructor(
    @Inject(PLATFORM_OPTIONS) { settings }: PlatformOptions,
    private readonly account: CosmosAccount,
    private readonly broker: Broker,
    private readonly dispatcher: Dispatcher,
    private readonly tracker: TrackerService,
    private readonly access: AccessPolicy,
    private readonly logger: Logger,
  ) {
    this.repositories = new SharedRead(
      () => account.findRepositories(settings.statusContainer, settings.database),
      (found) => (found?.length ? REPOSITORIES_MS : 1000),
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
    const repository = (await this.repositories.get()).value.find(
      ({ address }) => address.database === database,
    );
    if (!repository) throw new NotFoundException('There is no such job.');
    return this.watchOf(repository, id);
  }

  /** Samples the running jobs that no page asks about, and frees what has not been looked at for a while. */
  private tend(): void {
    for (const { view, summary } of this.tracker.jobs.values()) {
      if (!summary) continue;
      this.watchOf(view.repository, view.job.job)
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

  private watchOf(repository: JobRepository, id: string): JobWatch {
    const key = `${repository.address.database}/${id}`;
    let watch = this.watches.get(key);
    if (!watch) {
      const { broker, dispatcher, tracker, logger } = this;
      const borrow: Borrow = async (job) =>
        dispatcher.serves(job) ? tracker.track(repository.address, id) : undefined;
      watch = new JobWatch(
        { cosmos: this.account.cosmos, broker, dispatcher, logger },
        repository,
        id,
        borrow,
      );
      this.watches.set(key, watch);
    }
    return watch;
  }

  private async readJobs(): Promise<Job[]> {
    const { value: repositories, problem } = await this.repositories.get();
    if (problem) throw new Error(problem);
    const jobs = (await Promise.all(repositories.map((repository) => repository.listJobs()))).flatMap(
      (list) => list.jobs,
    );
    return jobs.sort((a, b) => Number(b.open) - Number(a.open) || b.startedAt - a.startedAt);
  }
}
