import { randomToken } from '#contracts';
import { scanDocuments, type ContainerReader, type DocumentFeed, type DocumentScanRequest } from '#cosmos';
import { abortable, Limiter, type Lifetime } from '#runtime';
import { DEFINITION_FILE, EXPORT_KIND, partName, partNumber, type Folder, type Manifest } from '#sources';
import { Checkpoints, TakenOverError } from './checkpoints.js';
import { inspectDestination, tidy } from './destination.js';
import { compressed, Part } from './part.js';
import type { ExportSummary } from './summary.js';

export interface ExportRequest extends DocumentScanRequest {
  gzip: boolean;
  fileSize: number;
  parallelism: number;
  overwrite: boolean;
  /** Called once the export is under way, with a function that tells how it stands. */
  onStart?: (look: () => ExportSummary) => void;
}

/** One run of an export: from the start, or from where the manifest stands. */
class ExportRun {
  private readonly limiter: Limiter;
  /** Those that are being written. */
  private readonly parts = new Set<Part>();
  private lastNumber: number;

  constructor(
    private readonly folder: Folder,
    private readonly request: ExportRequest,
    private readonly checkpoints: Checkpoints,
    private readonly token: string,
    private readonly lifetime: Lifetime,
  ) {
    this.limiter = new Limiter(request.parallelism);
    this.lastNumber = partNumber(checkpoints.manifest.files.at(-1)?.name ?? '') ?? 0;
  }

  get unrecordedDocuments(): number {
    return [...this.parts].reduce((sum, { documents }) => sum + documents, 0);
  }

  /** Writes the feeds to their ends, or until it is time to stop. They take turns, a file at a time. */
  async drain(feeds: DocumentFeed[]): Promise<void> {
    const drainOne = async (feed: DocumentFeed): Promise<void> => {
      const next = await this.limiter.run(() => this.writePart(feed)).catch(this.lifetime.fail);
      if (next && !this.lifetime.signal.aborted) await this.drain(next);
    };
    await Promise.all(feeds.map(drainOne));
  }

  async writeFile(lines: AsyncIterable<Buffer> | Buffer[]): Promise<{ name: string; bytes: number }> {
    const { gzip } = this.request;
    const name = partName(++this.lastNumber, this.token, gzip);
    return { name, bytes: await this.folder.write(name, gzip ? compressed(lines) : lines) };
  }

  private async writePart(feed: DocumentFeed): Promise<DocumentFeed[]> {
    const part = new Part(feed, this.request.fileSize, this.lifetime);
    this.parts.add(part);
    const lines = await part.open();
    const file = lines && { ...(await this.writeFile(lines)), documents: part.documents };
    this.parts.delete(part);
    if (part.next[0] === feed) return part.next;
    try {
      await this.checkpoints.advance(feed, part.next, file);
    } catch (error) {
      // After any other fault, the manifest may name the file.
      if (file && error instanceof TakenOverError) await this.folder.remove(file.name);
      throw error;
    }
    return part.next;
  }
}

function summaryOf(folder: Folder, manifest: Manifest, resumed: boolean, unrecorded = 0): ExportSummary {
  const { request, files, requestCharge, startedAt, finishedAt } = manifest;
  return {
    destination: folder.canonical,
    database: request.database,
    container: request.container,
    filter: request.filter,
    documents: files.reduce((sum, { documents }) => sum + documents, unrecorded),
    files: files.length,
    bytes: files.reduce((sum, { bytes }) => sum + bytes, 0),
    requestCharge,
    startedAt,
    finishedAt,
    resumed,
  };
}

/**
 * Writes a container's documents and definition to a folder, or goes on doing so. When `lifetime` ends first, it
 * records what it has read, and rejects with the reason.
 */
export async function exportContainer(
  reader: ContainerReader,
  folder: Folder,
  request: ExportRequest,
  lifetime: Lifetime,
): Promise<ExportSummary> {
  const { database, container, rid, definition } = reader.container;
  const { filter, gzip, parameters = new Map<string, string>() } = request;
  const asked = { database, container, rid, filter, parameters: [...parameters].sort(), gzip };
  const { signal } = lifetime;
  const { resumed, version } = await abortable(inspectDestination(folder, asked, request.overwrite), signal);
  // The service has judged the filter by the time that anything is overwritten.
  const feeds = await abortable(scanDocuments(reader, request, resumed?.pending), signal);

  const token = randomToken();
  const { startedAt = new Date().toISOString(), requestCharge = 0, files = [] } = resumed ?? {};
  const checkpoints = new Checkpoints(
    folder,
    { kind: EXPORT_KIND, v: 1, request: asked, run: token, startedAt, requestCharge, files },
    feeds,
    version,
    () => reader.usage.requestCharge,
  );
  await tidy(folder, await checkpoints.save());
  await folder.write(DEFINITION_FILE, [
    Buffer.from(`${JSON.stringify({ id: container, ...definition }, null, 2)}\n`),
  ]);

  const run = new ExportRun(folder, request, checkpoints, token, lifetime);
  request.onStart?.(() => summaryOf(folder, checkpoints.manifest, !!resumed, run.unrecordedDocuments));
  await run.drain(feeds);
  // A run that takes over removes this one's partial files, and that fault would not name its cause.
  if (lifetime.failure)
    await checkpoints
      .save()
      .catch((error: Error) => (error instanceof TakenOverError ? Promise.reject(error) : undefined));
  lifetime.throwIfFailed();
  signal.throwIfAborted();

  // Readers take a folder without a file for a mistake.
  const written = checkpoints.manifest.files;
  const all = written.length > 0 ? written : [{ ...(await run.writeFile([])), documents: 0 }];
  // Saving first proves that the files to be tidied away are not those of a later run.
  await tidy(folder, await checkpoints.save({ files: all }));
  return summaryOf(
    folder,
    await checkpoints.save({ files: all, finishedAt: new Date().toISOString() }),
    !!resumed,
  );
}
