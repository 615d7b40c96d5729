import { fileId, type Job, type ListedFile, type SourceFile } from '#contracts';
import { eventEnvelope, taskEnvelope } from '#jobs';
import type { Broker } from '#queue';
import { formatCount, messageOf, type Logger } from '#runtime';
import type { Listed } from '#sources';
import type { JobView } from '#status';
import { decide, type Round } from './decide.js';

export interface ScanResult {
  job: string;
  /** All the job's files, those finished earlier included. */
  files: number;
  queued: number;
  skippedFiles: number;
  /** What the scan refused. The other files are queued all the same. */
  error?: string;
}

const NAMES_SHOWN = 10;

function refusal(names: string[]): string | undefined {
  if (names.length === 0) return undefined;
  const more = names.length > NAMES_SHOWN ? ` and ${formatCount(names.length - NAMES_SHOWN)} more` : '';
  return (
    `Changed since it was loaded: ${names.slice(0, NAMES_SHOWN).join(', ')}${more}. With generated ids, its ` +
    'records could be stored a second time. To load it all the same, give --reload-changed.'
  );
}

/** One pass over a source. It holds a page of the listing at a time, besides what the job knew before. */
export class Scan {
  private readonly result: ScanResult;
  private readonly refused: string[] = [];
  /** The job's unfinished files that the listing has not shown yet. */
  private readonly unseen = new Map<string, ListedFile>();
  /** A later pass of `--watch` takes a number only once it has something to queue. */
  private numbered: boolean;

  constructor(
    private readonly broker: Broker,
    private readonly view: JobView,
    private readonly round: Round,
    private readonly logger: Logger,
  ) {
    this.numbered = round.resume;
    this.result = { job: view.job.job, files: 0, queued: 0, skippedFiles: 0 };
    for (const { file, scan, state } of view.files()) {
      this.result.files++;
      if (state !== 'done') this.unseen.set(file.path, { file, scan });
    }
  }

  async run(pages: AsyncIterable<Listed[]>): Promise<ScanResult> {
    try {
      for await (const page of pages) await this.queue(page.flatMap((entry) => this.fileIn(entry)));
      await this.forgetUnseen();
    } catch (error) {
      if (this.numbered)
        await this.report({ error: `The scan stopped: ${messageOf(error)}` }).catch(() => undefined);
      throw error;
    }
    const { files, skippedFiles } = this.result;
    const error = refusal(this.refused);
    const { scan } = this.view.job;
    if (this.numbered || error !== scan.error || scan.files === undefined)
      await this.report({ files, skippedFiles, error });
    return { ...this.result, error };
  }

  private fileIn(entry: Listed): SourceFile | [] {
    if ('file' in entry) return entry.file;
    const shown = this.result.skippedFiles++ < NAMES_SHOWN && this.round.resume;
    this.logger[shown ? 'info' : 'debug'](`Skipped: ${entry.reason}`, {
      job: this.result.job,
      file: entry.skipped,
    });
    return [];
  }

  private async queue(files: SourceFile[]): Promise<void> {
    const { view, round } = this;
    const hasNews = (file: SourceFile): boolean => {
      const queueing = decide(view, file, round);
      return queueing !== 'refused' && queueing.listed !== undefined;
    };
    if (!this.numbered && files.some(hasNews)) await this.takeNumber();
    const listed: ListedFile[] = [];
    const envelopes = [];
    // Neighbours in a sorted folder often feed the same partition; the order of their ids spreads them.
    const spread = files.map((file) => ({ file, id: fileId(file) })).sort((a, b) => (a.id < b.id ? -1 : 1));
    for (const { file } of spread) {
      this.unseen.delete(file.path);
      const queueing = decide(view, file, round);
      if (queueing === 'refused') {
        this.refused.push(file.name);
        continue;
      }
      if (view.file(file.path)?.removed ?? true) this.result.files++;
      if (queueing.listed) listed.push(queueing.listed);
      if (queueing.tasks.length > 0) this.result.queued++;
      envelopes.push(...queueing.tasks.map((task) => taskEnvelope(task)));
    }
    // The listing goes first, so that no version of a file is ever loaded without a trace.
    await view.store.addListing(view.job, listed);
    if (envelopes.length > 0) await this.broker.send('files', envelopes);
  }

  private async forgetUnseen(): Promise<void> {
    if (this.unseen.size === 0) return;
    if (!this.numbered) await this.takeNumber();
    const removed = [...this.unseen.values()].map((listed) => ({ ...listed, removedBy: this.round.scan }));
    for (const { file } of removed) {
      this.logger.warn('It left the source before it was loaded, so the job goes on without it.', {
        job: this.result.job,
        file: file.name,
      });
    }
    await this.view.store.addListing(this.view.job, removed);
    this.result.files -= removed.length;
  }

  private async takeNumber(): Promise<void> {
    const job = await this.view.store.updateJob(
      this.result.job,
      (current) => current && { ...current, open: true, scan: { number: current.scan.number + 1 } },
    );
    if (!job) throw new Error(`The job ${this.result.job} is no longer in the status container.`);
    this.round.scan = job.scan.number;
    this.numbered = true;
  }

  /** A later scan that has begun meanwhile has the last word. */
  private async report(outcome: Omit<Job['scan'], 'number'>): Promise<void> {
    const { store, job } = this.view;
    const scan = { number: this.round.scan, ...outcome };
    await store.updateJob(job.job, (current) =>
      current?.scan.number === scan.number ? { ...current, scan, open: true } : undefined,
    );
    await this.broker.send('events', [
      eventEnvelope({ home: store.home, job: job.job, run: job.run, reports: [] }),
    ]);
  }
}
