import { printable, UsageError } from '#runtime';
import {
  MANIFEST_FILE,
  partNumber,
  readManifest,
  refuseUnfinished,
  type Manifest,
} from './export-manifest.js';
import type { Folder } from './folder.js';
import type { Listed } from './source.js';

/** What a listing showed of a folder that may hold an export. */
interface Sighting {
  /** The manifest was among the names, so the source takes in the whole folder. */
  isWhole: boolean;
  /** Each data file's size; undefined for one that a filter left out. */
  parts: Map<string, number | undefined>;
}

function faultOf({ files }: Manifest, { isWhole, parts }: Sighting, other?: string): string | undefined {
  const recorded = new Map(files.map(({ name, bytes }) => [name, bytes]));
  const missing = isWhole && files.find(({ name }) => !parts.has(name));
  if (missing) return `is not whole: ${missing.name} is missing.`;
  for (const [name, size] of parts) {
    if (size === undefined) continue;
    if (!recorded.has(name)) other = name;
    else if (size !== recorded.get(name))
      return `is not whole: ${name} has ${size} bytes, and was written with ${recorded.get(name)}.`;
  }
  return other && `holds ${other}, which is no part of it. Move that file, or leave it out with --exclude.`;
}

/**
 * Passes a listing on, and at its end throws a `UsageError` if it reached into an export that is unfinished or has
 * been damaged. That holds whether the source is the export's folder, a folder above it, a glob or one of its files.
 *
 * @param folderAt Takes a folder's name below the source, which is empty or ends in a slash.
 */
export async function* checkExports(
  pages: AsyncIterable<Listed[]> | Iterable<Listed[]>,
  folderAt: (name: string) => Folder,
): AsyncGenerator<Listed[]> {
  const sightings = new Map<string, Sighting>();
  let other: string | undefined;
  for await (const page of pages) {
    for (const entry of page) {
      const [path, size] = 'file' in entry ? [entry.file.name, entry.file.size] : [entry.skipped];
      const cut = path.lastIndexOf('/') + 1;
      const [folder, name] = [path.slice(0, cut), path.slice(cut)];
      if (name !== MANIFEST_FILE && partNumber(name) === undefined) {
        if (size !== undefined) other ??= path;
        continue;
      }
      const sighting = sightings.get(folder) ?? { isWhole: false, parts: new Map() };
      sightings.set(folder, sighting);
      if (name === MANIFEST_FILE) sighting.isWhole = true;
      else sighting.parts.set(name, size);
      if (folder !== '' && size !== undefined) other ??= path;
    }
    yield page;
  }
  for (const [name, sighting] of sightings) {
    const { isWhole, parts } = sighting;
    // An export that a filter leaves out altogether is of no concern.
    if (parts.size > 0 && [...parts.values()].every((size) => size === undefined)) continue;
    const folder = folderAt(name);
    const { manifest } = (await readManifest(folder)) ?? {};
    if (!manifest) continue;
    refuseUnfinished(folder, manifest);
    const fault = faultOf(manifest, sighting, isWhole && name === '' ? other : undefined);
    if (fault) throw new UsageError(printable(`The export in ${folder.canonical} ${fault}`));
  }
}
