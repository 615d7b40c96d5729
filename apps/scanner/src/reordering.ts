import { compareNames, type ListedFile } from '#contracts';
import { compareListed, type ScanCommit } from '#jobs';
import { printable } from '#runtime';
import { nameSome } from './refusals.js';

/**
 * A later scan wins, which surprises someone who has only corrected, moved or compressed an old file. This is the
 * warning for files that overtake others. Call it before the scan is committed.
 */
export function describeReordering({
  base,
  kind,
  plan,
}: Pick<ScanCommit, 'base' | 'kind' | 'plan'>): string | undefined {
  if (!base || base.job.forgotten || kind === 'restart' || plan.added.length === 0) return undefined;
  const { mode, mapping } = base.job.spec;
  // In create mode the first record stays, and generated ids of two files never meet.
  if (mode === 'create' || mapping.generateId) return undefined;
  const again = new Set(plan.added.map(({ file }) => file.path));
  let last: ListedFile | undefined;
  let lastName = '';
  for (const { file, listed } of base.files()) {
    if (file.size === 0 || again.has(file.path)) continue;
    if (!last || compareListed(listed, last) > 0) last = listed;
    if (compareNames(file.name, lastName) > 0) lastName = file.name;
  }
  if (!last) return undefined;
  const late = plan.added.filter(({ file, place }) => {
    if (file.size === 0 || place !== undefined) return false;
    const known = base.file(file.path);
    return (
      compareNames(file.name, lastName) < 0 ||
      (known?.state === 'done' && compareListed(known.listed, last) < 0)
    );
  });
  if (late.length === 0) return undefined;
  const overtaken = compareNames(late[0].file.name, lastName) < 0 ? lastName : last.file.name;
  return printable(
    `New or changed, and so loaded after files such as ${overtaken}: ${nameSome(late.map(({ file }) => file.name))}. ` +
      'Its records overwrite theirs where id and key are the same. If it holds older data, keep those files in the source and run again with --restart, ' +
      'which loads all files in the order of their names.',
  );
}
