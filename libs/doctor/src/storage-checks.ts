import { randomToken, type SourceFile } from '#contracts';
import { formatBytes, UsageError } from '#runtime';
import type { Sources } from '#sources';
import { Examination, type Check, type Finding } from './examination.js';

/** For the `Sources` that these checks are given: one try. */
export const STORAGE_PATIENCE = { stallMs: 5000, giveUpMs: 0 };

const REACH =
  'Check the account’s name, and that this machine can reach it: DNS, HTTPS_PROXY, a private endpoint.';

/** Lists up to the first file that holds something, and reads its first byte. */
export async function checkSource(open: () => Sources, source: string): Promise<Check[]> {
  const examination = new Examination();
  let read: (() => Promise<Finding>) | undefined;
  const readFirst = async (sources: Sources, file: SourceFile): Promise<Finding> => {
    let bytes = 0;
    for await (const chunk of sources.open(file).read(0, 1)) bytes += chunk.length;
    return `read ${formatBytes(bytes)} of ${file.name}`;
  };
  const list = async (): Promise<Finding> => {
    const sources = open();
    const place = sources.resolve(source);
    for await (const page of place.list({})) {
      const first = page.find((entry) => 'file' in entry && entry.file.size > 0);
      if (!first || !('file' in first)) continue;
      read = () => readFirst(sources, first.file);
      return place.canonical;
    }
    return {
      status: 'failed',
      detail: `No data in ${place.canonical}.`,
      fix: 'Check the path; its letter case counts.',
    };
  };
  await examination.check('Source: list', list, /^(?!file:)\w+:\/\//i.test(source) ? REACH : undefined);
  if (read) await examination.check('Source: read', read);
  return examination.checks;
}

/** For want of a source: an account that takes the key says that a made-up container is not there. */
export async function checkStorageAccount(open: () => Sources): Promise<Check[]> {
  const examination = new Examination();
  const look = async (): Promise<Finding> => {
    const place = open().resolve(`az://cosmos-ingest-probe-${randomToken()}`);
    try {
      await place.list({})[Symbol.asyncIterator]().next();
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
    }
    return 'The account takes the key. Give a source to check its files.';
  };
  await examination.check('Storage', look, REACH);
  return examination.checks;
}
