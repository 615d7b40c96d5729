/** The files of an export, as its writer and its readers know them. docs/export.md describes them. */
import { z } from 'zod';
import { printable, UsageError } from '#runtime';
import type { Folder } from './folder.js';

export const MANIFEST_FILE = '_export.json';
export const DEFINITION_FILE = '_container.json';
export const EXPORT_KIND = 'cosmos-ingest export';

const PART = /^part-(\d{6,})-[\da-f]{16}\.jsonl(\.gz)?$/;

const manifestSchema = z.strictObject({
  kind: z.literal(EXPORT_KIND),
  v: z.literal(1),
  /** What is exported, and how. Only the same request goes on with it. */
  request: z.strictObject({
    database: z.string(),
    container: z.string(),
    rid: z.string(),
    filter: z.string().optional(),
    parameters: z.array(z.tuple([z.string(), z.string()])),
    gzip: z.boolean(),
  }),
  /** The run that may write. A later one takes over by putting its own token here. */
  run: z.string(),
  startedAt: z.string(),
  /** Absent until every document is in `files`. */
  finishedAt: z.string().optional(),
  requestCharge: z.number(),
  /** What is still to be read: spans of effective partition keys, each with how far it has come. */
  pending: z.array(z.strictObject({ min: z.string(), max: z.string(), continuation: z.string().optional() })),
  files: z.array(z.strictObject({ name: z.string().regex(PART), bytes: z.number(), documents: z.number() })),
});
export type Manifest = z.infer<typeof manifestSchema>;

/** The run's token keeps two runs from writing to one name. */
export function partName(number: number, run: string, gzip: boolean): string {
  return `part-${String(number).padStart(6, '0')}-${run}.jsonl${gzip ? '.gz' : ''}`;
}

/** Undefined for any other name than that of an export's data file. */
export function partNumber(name: string): number | undefined {
  const [, digits] = PART.exec(name) ?? [];
  return digits ? Number(digits) : undefined;
}

/** Undefined where the folder has no manifest, or another program's file of that name. */
export async function readManifest(
  folder: Folder,
): Promise<{ manifest: Manifest; version: string } | undefined> {
  const file = await folder.read(MANIFEST_FILE);
  if (!file?.text.includes(EXPORT_KIND)) return undefined;
  try {
    return { manifest: manifestSchema.parse(JSON.parse(file.text)), version: file.version };
  } catch {
    throw new UsageError(
      printable(`${MANIFEST_FILE} in ${folder.canonical} is damaged, or a later release wrote it.`),
    );
  }
}

export function refuseUnfinished(folder: Folder, { finishedAt }: Manifest): void {
  if (finishedAt) return;
  throw new UsageError(
    printable(
      `The export in ${folder.canonical} is unfinished, so it lacks documents. ` +
        'Wait for it, or run its "export" command again to finish it.',
    ),
  );
}
