import type { JobSpec } from '#contracts';
import { readRecords } from '#formats';
import { messageOf } from '#runtime';
import type { Sources } from '#sources';
import type { RejectedRecord } from './rejects.js';

export interface Original {
  reject: RejectedRecord;
  /** The record on one line, or else why it cannot be had. */
  original?: Buffer;
  problem?: string;
}

const [LINE_FEED, RETURN, SPACE] = Buffer.from('\n\r ');

/** In valid JSON a line break is only layout. */
function onOneLine(raw: Buffer): Buffer {
  return Buffer.from(raw.map((byte) => (byte === LINE_FEED || byte === RETURN ? SPACE : byte)));
}

async function* readAgain(
  sources: Sources,
  spec: JobSpec,
  rejects: RejectedRecord[],
): AsyncGenerator<Original> {
  const wanted = new Map(rejects.map((reject) => [reject.offset, reject]));
  let problem = 'It is no longer in the file.';
  try {
    const options = { mapping: spec.mapping, partitionKey: spec.target.partitionKey };
    for await (const batch of readRecords(sources.open(rejects[0].file), options)) {
      for (const record of batch) {
        const reject = wanted.get(record.offset);
        if (!reject) continue;
        wanted.delete(record.offset);
        const tooLarge = record.problem !== undefined && record.truncated;
        yield tooLarge
          ? { reject, problem: 'It is too large to copy.' }
          : { reject, original: onOneLine(record.raw) };
      }
      if (wanted.size === 0) return;
    }
  } catch (error) {
    problem = messageOf(error);
  }
  for (const reject of wanted.values()) yield { reject, problem };
}

/** The whole text of rejected records, in order. A file is read again only if one of its records outgrew its excerpt. */
export async function* originalRecords(
  sources: Sources,
  spec: JobSpec,
  rejects: RejectedRecord[],
): AsyncGenerator<Original> {
  const byFile = new Map<string, RejectedRecord[]>();
  for (const reject of rejects) {
    if (!byFile.get(reject.file.path)?.push(reject)) byFile.set(reject.file.path, [reject]);
  }
  for (const group of byFile.values()) {
    const cut = group.filter((reject) => !reject.whole);
    const again = readAgain(sources, spec, cut);
    for (const reject of group) {
      yield reject.whole
        ? { reject, original: onOneLine(Buffer.from(reject.excerpt)) }
        : ((await again.next()).value as Original);
    }
    await again.return(undefined);
  }
}
