import { AmbiguousFileError } from '../ambiguous-file-error.js';

export function refuseUtf16(head: Buffer): void {
  if (/^([^\0]\0){2}|^(\0[^\0]){2}/.test(head.toString('latin1', 0, 4))) {
    const encoding = head[0] === 0 ? 'utf-16be' : 'utf-16le';
    const message = `The text seems to be UTF-16 without a byte-order mark. Add --encoding ${encoding}.`;
    throw new AmbiguousFileError('WrongEncoding', message);
  }
}

export function isBinary(head: Buffer): boolean {
  return head.subarray(0, 512).some((byte) => byte < 0x09);
}

export function refuseBinary(head: Buffer): void {
  if (!isBinary(head)) return;
  const start = head.toString('latin1', 0, 4);
  const what = start.startsWith('PK') ? 'a ZIP archive or an Excel workbook' : 'binary data';
  throw new AmbiguousFileError(
    'UnknownFormat',
    start.startsWith('PAR1')
      ? 'The file is Parquet. Read it with --format parquet, and without compression around it.'
      : `The file is ${what}, not JSON, CSV or Parquet. Convert it, or leave it out with --exclude.`,
  );
}
