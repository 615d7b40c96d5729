import { Injectable } from '@nestjs/common';
import { jobId, type Job, type JobSpec, type Mapping, type PartitionKeyDefinition } from '#contracts';
import { hasDocuments, type ContainerInfo } from '#cosmos';
import { inspectFiles, type Inspection } from '#formats';
import {
  checkDeferrable,
  commitScan,
  CosmosAccount,
  deferIndex,
  Dispatcher,
  isUnfinished,
  JobView,
} from '#jobs';
import {
  JobForgottenError,
  JobNotFoundError,
  planScanOf,
  reconcile,
  resolveCap,
  surveyContainers,
} from '#jobs';
import type { JobOptions, ScanCommit, ScanPlan, Survey } from '#jobs';
import { checkMapping } from '#mapping';
import { Broker } from '#queue';
import { backoff, Lifetime, Logger, sleep, UsageError } from '#runtime';
import { nothingToImport, Sources, type Source } from '#sources';
import type { ScanRequest } from './scan-request.js';
import { changedFilesError, type Scan } from './scan-result.js';
import { listSource, type SourceListing } from './source-listing.js';
import { splitLargeFiles } from './split.js';
import { provision } from './target.js';

function specOf(request: ScanRequest, source: Source, info: ContainerInfo): JobSpec {
  const { include, exclude, mapping, mode = 'upsert' } = request;
  const { database, container, rid, partitionKey } = info;
  return {
    source: source.canonical,
    include,
    exclude,
    target: { database, container, rid, partitionKey },
    mapping,
    mode,
  };
}

/** Lists a source, and makes what is new or changed part of its job. */
@Injectable()
export class ScannerService {
  constructor(
    private readonly account: CosmosAccount,
    private readonly sources: Sources,
    private readonly broker: Broker,
    private readonly dispatcher: Dispatcher,
    private readonly lifetime: Lifetime,
    private readonly logger: Logger,
  ) {}

  /** Checks the request against the source and the target, creates what is missing, and queues all that is unfinished. */
  async scan(request: ScanRequest): Promise<Scan> {
    const source = this.sources.resolve(request.source);
    if (source.hasSas && this.dispatcher.queue.kind !== 'import')
      this.logger.warn('The SAS is not queued: ingesters need their own access to the files.');
    return this.untilCommitted(() => this.open(request, source));
  }

  /** A later pass of `--watch`, which queues only what is new or changed. */
  rescan(request: ScanRequest, view: JobView): Promise<Scan> {
    const source = this.sources.resolve(request.source);
    return this.untilCommitted(async () => {
      if (!(await view.refresh())) throw new JobNotFoundError(view.job.job, view.repository.address);
      if (view.job.forgotten) throw new JobForgottenError(view.job.job);
      const listing = await this.list(request, source);
      const plan = this.plan(request, view, listing, 'watch');
      const { skippedFiles, error } = view.job.scan;
      const same = skippedFiles === listing.skippedFiles && error === changedFilesError(plan.refused);
      if (same && plan.added.length + plan.updated.length + plan.removed.length === 0)
        return this.finish(view, plan, 'watch');
      const { mapping } = await this.inspect(
        request,
        view.job.spec.target.partitionKey,
        listing,
        plan,
        view.job,
      );
      const committed = await this.commit(
        request,
        { ...view.job.spec, mapping },
        { base: view, plan, kind: 'watch' },
        listing,
      );
      return committed && this.finish(committed, plan, 'watch');
    });
  }

  /** A scan that another has overtaken starts afresh, as its listing may be the older one. */
  private async untilCommitted(attempt: () => Promise<Scan | undefined>): Promise<Scan> {
    for (let count = 0; ; count++) {
      const scan = await attempt();
      if (scan) return scan;
      await sleep(backoff(count), this.lifetime.signal);
      this.lifetime.signal.throwIfAborted();
    }
  }

  private async open(request: ScanRequest, source: Source): Promise<Scan | undefined> {
    const { account, logger } = this;
    const { cosmos } = account;
    const survey = await surveyContainers(cosmos, request);
    checkMapping(request.mapping, survey.partitionKey);
    if (request.deferIndex) checkDeferrable(cosmos, survey.target);
    const repository = account.repository({ database: request.database, container: request.statusContainer });
    const exists = survey.target && survey.missing.length === 0;
    const base = exists
      ? await JobView.open(repository, jobId(specOf(request, source, survey.target!)))
      : undefined;
    const known = base?.job.forgotten ? undefined : base?.job;

    const listing = await this.list(request, source);
    if (listing.files.length === 0 && !request.watch)
      throw nothingToImport(source, listing.skippedFiles, listing.skipped[0]);
    const kind = request.restart ? 'restart' : 'reopen';
    const plan = this.plan(request, base, listing, kind);
    const { mapping } = await this.inspect(request, survey.partitionKey, listing, plan, known);
    const occupied = await this.checkOccupied(request, survey, known);

    const [target] = await Promise.all([
      provision(cosmos, request, survey, logger),
      this.broker.ensureQueues(),
    ]);
    const spec = { ...specOf(request, source, target), mapping };
    const view = await this.commit(request, spec, { base, plan, kind }, listing);
    if (!view) return undefined;
    const { job } = view.job;
    for (const { file, reason } of listing.skipped) logger.info(`Skipped: ${reason}`, { job, file });
    if (view.job.splitBytes !== request.splitBytes)
      logger.warn('The job keeps the --split that it began with, until --restart.');
    if (occupied) logger.warn('The container holds documents by now, so its index stays on.');
    else if (request.deferIndex && view.job.step === 'load')
      await deferIndex(cosmos, repository, job, target);
    return this.finish(view, plan, kind);
  }

  private list({ include, exclude }: ScanRequest, source: Source): Promise<SourceListing> {
    const onSkipped: Parameters<typeof listSource>[2] = ({ file, reason }) =>
      this.logger.debug(`Skipped: ${reason}`, { file });
    return listSource(source, { include, exclude }, onSkipped, this.lifetime.signal);
  }

  private plan(
    request: ScanRequest,
    base: JobView | undefined,
    { files }: SourceListing,
    kind: ScanCommit['kind'],
  ): ScanPlan {
    return planScanOf(base, files, kind, request.mapping.generateId === true && !request.reloadChanged);
  }

  private async inspect(
    { mapping }: ScanRequest,
    partitionKey: PartitionKeyDefinition,
    { files }: SourceListing,
    plan: ScanPlan,
    job?: Job,
  ): Promise<Inspection & { mapping: Mapping }> {
    const inspection = await inspectFiles({
      ...{ files, mapping, partitionKey, pinned: job?.spec.mapping.pinned },
      fresh: plan.added.map(({ file }) => file),
      open: (file) => this.sources.open(file),
    });
    return { ...inspection, mapping: { ...mapping, pinned: inspection.pinned } };
  }

  /** Whether the container holds documents, where that matters. A new job that has no consent to meet them is refused. */
  private async checkOccupied(request: ScanRequest, { target }: Survey, job?: Job): Promise<boolean> {
    const mustLook = request.deferIndex ? !job?.deferredPolicy : !job && !request.mode;
    const occupied = target !== undefined && mustLook && (await hasDocuments(this.account.cosmos, target));
    if (!occupied || job) return occupied;
    const advice = request.deferIndex
      ? '--defer-index would stop queries on them.'
      : 'Say --mode upsert to overwrite those with the same id and key, or --mode create to keep them.';
    throw new UsageError(`The container ${target.container} already holds documents. ${advice}`);
  }

  private async commit(
    request: ScanRequest,
    spec: JobSpec,
    change: Pick<ScanCommit, 'base' | 'plan' | 'kind'>,
    { skippedFiles }: SourceListing,
  ): Promise<JobView | undefined> {
    const { account, dispatcher } = this;
    const { base, plan, kind } = change;
    const { maxRejects, lowPriority, watch } = request;
    const sameRun = base && !base.job.forgotten && kind !== 'restart';
    const splitBytes = sameRun ? base.job.splitBytes : request.splitBytes;
    await splitLargeFiles(plan.added, this.sources, spec.mapping, splitBytes);
    const cap = kind === 'watch' ? undefined : request.maxRu;
    const maxRu = cap && ((await resolveCap(account.cosmos, spec.target, cap)) ?? null);
    const options: JobOptions = {
      spec,
      queue: dispatcher.queue,
      maxRejects,
      maxRu,
      lowPriority,
      splitBytes,
      watch,
    };
    const repository = account.repository({ database: request.database, container: request.statusContainer });
    const outcome = { skippedFiles, error: changedFilesError(plan.refused) };
    this.lifetime.signal.throwIfAborted();
    return commitScan(repository, dispatcher, { ...change, options, outcome });
  }

  private async finish(view: JobView, plan: ScanPlan, kind: ScanCommit['kind']): Promise<Scan> {
    const { job, scan } = view.job;
    const message = 'It left the source before it was loaded, so the job goes on without it.';
    for (const { file } of plan.removed) this.logger.warn(message, { job, file: file.name });
    const files = [...view.files()];
    const refused = new Set(plan.refused.map(({ path }) => path));
    const queued =
      kind === 'watch'
        ? plan.added.length
        : files.filter((file) => isUnfinished(file) && !refused.has(file.file.path)).length;
    await reconcile(view, { cosmos: this.account.cosmos, dispatcher: this.dispatcher });
    return {
      view,
      result: { job, files: files.length, queued, skippedFiles: scan.skippedFiles ?? 0, error: scan.error },
    };
  }
}
