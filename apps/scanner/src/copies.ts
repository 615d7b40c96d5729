import { compareNames, type Mapping, type SourceFile } from '#contracts';
import { folderFields } from '#mapping';
import { isCompressed, withoutCompression, type FileContents } from './file-contents.js';
import type { Refusal } from './refusals.js';

type Group = SourceFile[];

/** How many files a scan looks into merely because they share a size. */
const FILES_OF_EQUAL_SIZE = 1000;
const BYTES = { glance: 4096, closeLook: 16 * 1024 * 1024 };
/** What browsers and file managers add to the name of a copy. */
const COPY_MARK = /( ?\(\d+\)|( -)? copy( \d+)?| \(copy\))+(?=(\.\w+)*$)/i;

/** The sets of two or more files that share a trait. */
function groupBy(
  files: readonly SourceFile[],
  traitOf: (file: SourceFile, index: number) => unknown,
): Group[] {
  const groups = new Map<unknown, Group>();
  files.forEach((file, index) => {
    const trait = traitOf(file, index);
    if (trait !== undefined && !groups.get(trait)?.push(file)) groups.set(trait, [file]);
  });
  return [...groups.values()].filter((group) => group.length > 1);
}

/** The sets of files in the group that have the same records. Each look is at those that the last could not tell apart. */
export async function sameRecords(contents: FileContents, group: Group): Promise<Group[]> {
  const split = async (
    groups: Group[],
    look: (file: SourceFile) => Promise<string | undefined>,
  ): Promise<Group[]> => {
    const parts: Group[] = [];
    for (const files of groups) {
      const traits = await Promise.all(files.map(look));
      parts.push(...groupBy(files, (_, index) => traits[index]));
    }
    return parts;
  };
  let groups = [group];
  if (group.every((file) => contents.contentSize(file) !== undefined))
    groups = groupBy(group, (file) => contents.contentSize(file));
  if (!group.some(isCompressed)) groups = await split(groups, (file) => contents.digestOfEnd(file));
  for (const bytes of [BYTES.glance, BYTES.closeLook])
    groups = await split(groups, (file) => contents.digestOfRecords(file, bytes));
  return groups;
}

/** The files that are named like copies, and then those of equal size, the least likely to be chance first. */
function suspects(
  contents: FileContents,
  files: readonly SourceFile[],
  matters: (group: Group) => boolean,
): Group[] {
  const named = groupBy(files, ({ path }) => withoutCompression(path).replace(COPY_MARK, ''));
  const sized = groupBy(files, (file) => contents.contentSize(file) ?? -file.size)
    .filter(matters)
    .sort((a, b) => a.length - b.length || b[0].size - a[0].size);
  let left = FILES_OF_EQUAL_SIZE;
  const affordable = sized.map((group) => {
    const part = group.slice(0, left);
    left -= part.length;
    return part;
  });
  return [...named, ...affordable].filter((group) => group.length > 1 && matters(group));
}

/** The new files that have the records of another new file, or of one that is `queued` already. */
export async function findCopies(
  contents: FileContents,
  mapping: Mapping,
  files: readonly SourceFile[],
  queued: readonly SourceFile[],
): Promise<Refusal[]> {
  const all = [...files, ...queued.filter(({ size }) => size > 0)];
  if (files.length === 0 || all.length === 1) return [];
  await contents.readSizes(all);
  const isNew = new Set(files);
  const refused = new Map<SourceFile, Refusal>();
  const originalFirst = (a: SourceFile, b: SourceFile): number =>
    Number(isNew.has(a)) - Number(isNew.has(b)) ||
    a.name.length - b.name.length ||
    compareNames(a.name, b.name);
  // The same bytes in `day=1/` and `day=2/` are different records.
  const folders = (file: SourceFile): string => JSON.stringify([...folderFields(file, mapping, [])]);
  for (const group of suspects(contents, all, (group) => group.some((file) => isNew.has(file)))) {
    const undecided = group.filter((file) => !refused.has(file));
    for (const alike of groupBy(undecided, folders)) {
      for (const same of await sameRecords(contents, alike)) {
        const [from, ...copies] = same.sort(originalFirst);
        for (const file of copies) if (isNew.has(file)) refused.set(file, { kind: 'copy', file, from });
      }
    }
  }
  return [...refused.values()];
}
