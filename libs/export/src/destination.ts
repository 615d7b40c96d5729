import { isDeepStrictEqual } from 'node:util';
import { printable, UsageError } from '#runtime';
import {
  DEFINITION_FILE,
  intendedName,
  MANIFEST_FILE,
  partNumber,
  readManifest,
  type Folder,
  type Manifest,
} from '#sources';

const AFRESH = 'Choose another folder, or add --overwrite to delete it and start afresh.';

function isOurs(name: string): boolean {
  return name === MANIFEST_FILE || name === DEFINITION_FILE || partNumber(name) !== undefined;
}

function refusal(folder: Folder, text: string): UsageError {
  return new UsageError(printable(`${folder.canonical} ${text}`));
}

async function sizesIn(folder: Folder): Promise<Map<string, number>> {
  const sizes = new Map<string, number>();
  for await (const { name, size } of folder.entries()) sizes.set(name, size);
  return sizes;
}

function checkFiles(folder: Folder, { files }: Manifest, sizes: Map<string, number>): void {
  const lost = files.find(({ name, bytes }) => sizes.get(name) !== bytes);
  if (lost) throw refusal(folder, `holds an export whose file ${lost.name} has gone or changed. ${AFRESH}`);
}

/**
 * Looks at the destination without changing it, and throws a `UsageError` unless the export may be written there.
 * Resolves to the unfinished export to go on with, if any, and to the version of the manifest that is there.
 */
export async function inspectDestination(
  folder: Folder,
  request: Manifest['request'],
  overwrite: boolean,
): Promise<{ resumed?: Manifest; version?: string }> {
  const found = await readManifest(folder);
  const sizes = new Map<string, number>();
  for await (const { name, size } of folder.entries()) {
    // Hidden files, such as .DS_Store, are neither touched nor imported.
    if (!name.startsWith('.') && !(found && isOurs(name)))
      throw refusal(
        folder,
        `holds ${name}, which is no part of an export. An export needs a folder of its own.`,
      );
    sizes.set(name, size);
  }
  if (!found || overwrite) return { version: found?.version };
  const { manifest, version } = found;
  const { database, container, rid } = manifest.request;
  const of = `export of ${database}/${container}`;
  if (manifest.finishedAt)
    throw refusal(folder, `holds the ${of} that finished at ${manifest.finishedAt}. ${AFRESH}`);
  if (rid !== request.rid || database !== request.database || container !== request.container)
    throw refusal(
      folder,
      `holds an unfinished ${of}, which is not this container or was made again. ${AFRESH}`,
    );
  if (!isDeepStrictEqual({ filter: undefined, ...manifest.request }, { filter: undefined, ...request }))
    throw refusal(folder, `holds an unfinished ${of} with another --filter, --param or --gzip. ${AFRESH}`);
  checkFiles(folder, manifest, sizes);
  return { resumed: manifest, version };
}

/** Removes what other runs wrote but never recorded, and throws if a file that is recorded has gone. */
export async function tidy(folder: Folder, manifest: Manifest): Promise<void> {
  const sizes = await sizesIn(folder);
  checkFiles(folder, manifest, sizes);
  const kept = new Set([MANIFEST_FILE, DEFINITION_FILE, ...manifest.files.map(({ name }) => name)]);
  for (const name of sizes.keys())
    if (!kept.has(name) && isOurs(intendedName(name))) await folder.remove(name);
}
