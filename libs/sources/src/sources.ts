import { realpathSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { ByteSource, SourceFile } from '#contracts';
import { FileError, type Logger, type TokenCredential, UsageError } from '#runtime';
import { type StorageAccount, CONNECTION_SETTING, locate, parseConnectionString } from './accounts.js';
import { containerUrl, parseBlobAddress } from './blob-address.js';
import { BlobCatalog } from './blob-catalog.js';
import { BlobReader } from './blob-reader.js';
import { BlobSource } from './blob-source.js';
import { openLocalRange } from './local-reader.js';
import { localSource } from './local-source.js';
import { DEFAULT_PATIENCE, type Patience } from './patience.js';
import { type RangeReader, readAhead } from './read-ahead.js';
import type { Source } from './source.js';
import { StorageAccess } from './storage-access.js';

export interface SourcesOptions {
  connectionString?: string;
  /** For every account that neither the connection string nor a SAS opens. */
  credential: TokenCredential;
  /** Local files are read only below this folder. The default is the working directory. */
  localRoot?: string;
  patience?: Patience;
  logger?: Logger;
  /** Ends the requests to storage that are under way, and refuses later ones. */
  closed?: AbortSignal;
}

/** Lists and reads files on disk, in Blob Storage and in Data Lake Storage. It holds nothing that needs closing. */
export class Sources {
  readonly #options: SourcesOptions;
  /** By container URL for a SAS that came with a source, else by account endpoint. */
  readonly #access = new Map<string, StorageAccess>();
  #own?: StorageAccount;
  #localRoot?: string;

  constructor(options: SourcesOptions) {
    this.#options = options;
  }

  /** Makes no request. Throws a `UsageError` that names what is wrong with `source`. */
  resolve(source: string): Source {
    if (/^file:\/\/\//i.test(source)) return localSource(fileURLToPath(source));
    if (!/^[a-z][a-z\d+.-]+:\/\//i.test(source)) return localSource(source);
    const address = parseBlobAddress(source, this.ownAccount());
    const { account, container, sas } = address;
    if (sas)
      this.#access.set(containerUrl(address), new StorageAccess(account, this.#options.credential, sas));
    return new BlobSource(
      address,
      new BlobCatalog(address, this.accessTo(account, container), this.patience),
    );
  }

  /** Nothing is opened until a read starts. Once `signal` aborts, reads throw its reason. */
  open(file: SourceFile, signal?: AbortSignal): ByteSource {
    return readAhead(file, signal, (end) =>
      file.url.startsWith('file:')
        ? openLocalRange(file, this.realLocalRoot())
        : this.openBlobRange(file, end),
    );
  }

  private async openBlobRange(file: SourceFile, end: number): Promise<RangeReader> {
    const url = URL.canParse(file.url) ? new URL(file.url) : undefined;
    const located = url && locate(url.origin + url.pathname, this.ownAccount());
    if (!located) {
      throw new FileError(
        'FileForbidden',
        `${file.path} is at ${url?.origin ?? 'an invalid URL'}, which is neither Azure Storage over HTTPS ` +
          `nor the endpoint in ${CONNECTION_SETTING}.`,
      );
    }
    const { account, rest } = located;
    const access = this.accessTo(account, rest.split('/')[0]);
    return new BlobReader(file, end, await access.blob(`${account.endpoint}/${rest}`), access, this.patience);
  }

  private accessTo(account: StorageAccount, container: string): StorageAccess {
    let access = this.#access.get(containerUrl({ account, container })) ?? this.#access.get(account.endpoint);
    if (!access)
      this.#access.set(account.endpoint, (access = new StorageAccess(account, this.#options.credential)));
    return access;
  }

  private ownAccount(): StorageAccount | undefined {
    const { connectionString } = this.#options;
    return connectionString ? (this.#own ??= parseConnectionString(connectionString)) : undefined;
  }

  private realLocalRoot(): string {
    const { localRoot = '.' } = this.#options;
    try {
      return (this.#localRoot ??= realpathSync.native(localRoot));
    } catch {
      throw new UsageError(`--local-root ${localRoot} does not exist, or may not be read.`);
    }
  }

  private get patience(): Patience {
    const { patience = DEFAULT_PATIENCE, logger, closed } = this.#options;
    return { logger, closed, ...patience };
  }
}
