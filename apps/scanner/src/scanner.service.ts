import { Injectable } from '@nestjs/common';
import { FORMAT_VERSION, jobId, type Job, type JobSpec, type SourceFile } from '#contracts';
import { hasDocuments, type ContainerInfo } from '#cosmos';
import { checkDeferrable, Connections, deferIndex, resolveCap, surveyContainers } from '#jobs';
import { inspectFiles } from '#formats';
import { checkMapping } from '#mapping';
import { UsageError, Logger } from '#runtime';
import { nothingToImport, type Listed } from '#sources';
import { JobView, type StatusStore } from '#status';
import type { ScanRequest } from './scan-request.js';
import { Scan, type ScanResult } from './scan.js';
import { provision } from './target.js';

/** A job that is ready to be scanned. */
export interface OpenJob {
  store: StatusStore;
  job: string;
  /** Queues what is new, changed or unfinished. Later calls queue only what is new or changed. */
  scan(): Promise<ScanResult>;
}

/** The first files of a listing, and the whole listing still to be read. */
async function peek(
  listing: AsyncIterable<Listed[]>,
): Promise<{ first: Listed[]; all: AsyncIterable<Listed[]> }> {
  const rest = listing[Symbol.asyncIterator]();
  const pages: Listed[][] = [];
  while (!pages.at(-1)?.some((entry) => 'file' in entry)) {
    const step = await rest.next();
    if (step.done) break;
    pages.push(step.value);
  }
  async function* all(): AsyncIterable<Listed[]> {
    yield* pages;
    yield* { [Symbol.asyncIterator]: () => rest };
  }
  return { first: pages.flat(), all: all() };
}

@Injectable()
export class ScannerService {
  constructor(
    private readonly connections: Connections,
    private readonly logger: Logger,
  ) {}

  /** Checks the request against the source and the target, then creates what is missing and opens the job. */
  async open(request: ScanRequest): Promise<OpenJob> {
    const { account, broker, sources, via } = this.connections;
    const { cosmos } = account;
    const { mapping, include, exclude } = request;
    const source = sources.resolve(request.source);
    if (source.hasSas && via !== 'import')
      this.logger.warn('The SAS is not queued: ingesters need their own access to the files.');
    const survey = await surveyContainers(cosmos, request);
    checkMapping(mapping, survey.partitionKey);
    if (request.deferIndex) checkDeferrable(cosmos, survey.target);

    const listing = await peek(source.list({ include, exclude }));
    const files = listing.first.flatMap((entry): SourceFile | [] => ('file' in entry ? entry.file : []));
    const [skipped] = listing.first.flatMap((entry) =>
      'skipped' in entry ? { file: entry.skipped, reason: entry.reason } : [],
    );
    if (files.length === 0 && !request.watch) throw nothingToImport(source, listing.first.length, skipped);
    await inspectFiles({
      files,
      open: (file) => sources.open(file),
      mapping,
      partitionKey: survey.partitionKey,
    });

    const [target] = await Promise.all([
      provision(cosmos, request, survey, this.logger),
      broker.ensureQueues(),
    ]);
    const { database, container, rid, partitionKey } = target;
    const mode = request.mode ?? 'upsert';
    const spec = {
      source: source.canonical,
      include,
      exclude,
      target: { database, container, rid, partitionKey },
      mapping,
      mode,
    };
    const store = account.store({ database, container: request.statusContainer });
    const { job, before } = await this.begin(request, store, spec, target, survey.target !== undefined);

    const view = new JobView(store, job);
    if (before) await view.refreshFiles();
    let pages: AsyncIterable<Listed[]> | undefined = listing.all;
    const scan = async (): Promise<ScanResult> => {
      const first = pages;
      pages = undefined;
      if (!first) await view.refresh();
      const queueIsNew = via === 'import' || before?.via !== via;
      const round = {
        scan: view.job.scan.number,
        resume: !!first,
        queueIsNew,
        reloadChanged: request.reloadChanged,
      };
      return new Scan(broker, view, round, this.logger).run(first ?? source.list({ include, exclude }));
    };
    return { store, job: job.job, scan };
  }

  /** Creates the job or takes it up again, and marks it as being scanned. */
  private async begin(
    request: ScanRequest,
    store: StatusStore,
    spec: JobSpec,
    target: ContainerInfo,
    targetExisted: boolean,
  ): Promise<{ job: Job; before?: Job }> {
    const { account, via } = this.connections;
    const { cosmos } = account;
    const id = jobId(spec);
    const before = await store.readJob(id);
    const mustLook = request.deferIndex ? !before?.deferredPolicy : !before && !request.mode;
    const occupied = targetExisted && mustLook && (await hasDocuments(cosmos, target));
    if (occupied && !before) {
      const advice = request.deferIndex
        ? '--defer-index would stop queries on them.'
        : 'Say --mode upsert to overwrite those with the same id and key, or --mode create to keep them.';
      throw new UsageError(`The container ${target.container} already holds documents. ${advice}`);
    }
    const maxRu = request.maxRu && (await resolveCap(cosmos, target, request.maxRu));
    const run = (before?.run ?? 0) + (request.restart || !before ? 1 : 0);

    const job = await store.updateJob(id, (current) => {
      const sameRun = current && current.run >= run ? current : undefined;
      // A watching scanner is restarted by machines, not people, so it must not undo a pause.
      const steered = request.watch ? sameRun : undefined;
      return {
        ...current,
        ...{ v: FORMAT_VERSION, type: 'job', id: 'job', job: id, spec, via, open: true },
        run: sameRun?.run ?? run,
        startedAt: sameRun?.startedAt ?? Date.now(),
        splitBytes: sameRun ? sameRun.splitBytes : request.splitBytes,
        control: steered?.control ?? 'run',
        error: steered?.error,
        maxRu: request.maxRu ? maxRu : current?.maxRu,
        maxRejects: request.maxRejects,
        lowPriority: request.lowPriority,
        scan: { number: (current?.scan.number ?? 0) + 1 },
      };
    });
    if (job?.splitBytes !== request.splitBytes)
      this.logger.warn('The job keeps the --split that it began with, until --restart.');
    if (occupied) this.logger.warn('The container holds documents by now, so its index stays on.');
    else if (request.deferIndex) await deferIndex(cosmos, store, id, target);
    return { job: job!, before };
  }
}
