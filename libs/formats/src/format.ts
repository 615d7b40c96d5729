import type { ByteSource, Mapping } from '#contracts';
import { FileError } from '#runtime';
import { detectLayout, type Layout } from './json/layout.js';
import { LIMITS } from '#mapping';
import { TextFile } from './text/text-file.js';

type Shape = Layout | 'csv' | 'parquet';

/** The layout is told from a fixed length of text, so that it does not depend on how a source cuts its chunks. */
const HEAD_BYTES = 32 * 1024;

const EXTENSIONS: Record<string, Mapping['format']> = {
  json: 'json',
  jsonl: 'jsonl',
  ndjson: 'jsonl',
  csv: 'csv',
  tsv: 'tsv',
  parquet: 'parquet',
};

function formatByName(name: string): Mapping['format'] {
  const extension = /\.(json|jsonl|ndjson|csv|tsv|parquet)(\.(gz|gzip|zst|zstd|br))?$/i.exec(name)?.[1];
  return extension === undefined ? undefined : EXTENSIONS[extension.toLowerCase()];
}

/** Whether the flag or the file's name says Parquet, so that the file need not be opened as text. */
export function isNamedParquet(name: string, mapping: Mapping): boolean {
  return (mapping.format ?? formatByName(name)) === 'parquet';
}

function refuseUtf16(head: Buffer): void {
  if (/^([^\0]\0){2}|^(\0[^\0]){2}/.test(head.toString('latin1', 0, 4))) {
    const encoding = head[0] === 0 ? 'utf-16be' : 'utf-16le';
    const message = `The text seems to be UTF-16 without a byte-order mark. Add --encoding ${encoding}.`;
    throw new FileError('WrongEncoding', message);
  }
}

function refuseBinary(head: Buffer): void {
  if (!head.subarray(0, 512).some((byte) => byte < 0x09)) return;
  const start = head.toString('latin1', 0, 4);
  const what = start.startsWith('PK') ? 'a ZIP archive or an Excel workbook' : 'binary data';
  throw new FileError(
    'UnknownFormat',
    start.startsWith('PAR1')
      ? 'The file is Parquet. Read it with --format parquet, and without compression around it.'
      : `The file is ${what}, not JSON, CSV or Parquet. Convert it, or leave it out with --exclude.`,
  );
}

/** What the file holds, going by `--format`, then by its name, then by its first bytes. */
export async function detectShape(file: TextFile, name: string, mapping: Mapping): Promise<Shape> {
  const format = mapping.format ?? formatByName(name);
  if (format === undefined && file.signature.toString('latin1') === 'PAR1') return 'parquet';
  for (let length = HEAD_BYTES; ; length = Math.min(4 * length, LIMITS.recordBytes)) {
    const { text, failure } = await file.head(length);
    // A fault in the file is met again, after the records before it. A fault of the source may pass.
    if (failure && !(failure.error instanceof FileError && text.length > 0)) throw failure.error;
    refuseUtf16(text);
    const isTable = format === 'csv' || format === 'tsv';
    const layout = isTable ? 'other' : detectLayout(text, text.length < length, format === 'jsonl');
    if (layout === 'longer') continue;
    if (layout === 'lines' && mapping.format === 'json' && /^\s*\{/.test(text.toString('latin1', 0, 64)))
      return 'pretty';
    if (layout !== 'other') return mapping.format === 'jsonl' ? 'lines' : layout;
    refuseBinary(text);
    if (isTable || format === undefined) return 'csv';
    if (failure) throw failure.error;
    const isCsv = /^[^\n]*[,;\t|]/.test(text.toString('latin1', 0, 4096));
    const advice = isCsv ? 'It looks like CSV: add --format csv.' : 'Name its format with --format.';
    throw new FileError(
      'WrongFormat',
      `The file is declared as JSON, but does not start with JSON. ${advice}`,
    );
  }
}

/** What the file holds. Gives nothing for one that is empty, or whose fault reading it will report. */
export async function probe(
  source: ByteSource,
  mapping: Mapping,
): Promise<{ shape: Shape; isPlain: boolean } | undefined> {
  const { name, size } = source.file;
  if (size === 0) return undefined;
  if (isNamedParquet(name, mapping)) return { shape: 'parquet', isPlain: true };
  let file: TextFile | undefined;
  try {
    file = await TextFile.open(source, mapping.encoding, true);
    return { shape: await detectShape(file, name, mapping), isPlain: file.isPlain };
  } catch (error) {
    if (error instanceof FileError) return undefined;
    throw error;
  } finally {
    await file?.close();
  }
}
