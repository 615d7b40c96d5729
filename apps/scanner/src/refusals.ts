import type { SourceFile } from '#contracts';
import { formatCount, printable } from '#runtime';

/** A file that a scan does not queue. The job fails for it, and loads the others. */
export type Refusal = { file: SourceFile } & (
  | { kind: 'changed' }
  | { kind: 'moved' | 'copy'; from: SourceFile }
  | { kind: 'other-ids'; job: string }
  | { kind: 'check'; message: string }
);

const NAMES_SHOWN = 10;
const MESSAGES_SHOWN = 3;
const ALL_THE_SAME = 'To load it all the same, give --reload-changed.';

export function without(files: readonly SourceFile[], refusals: readonly Refusal[]): SourceFile[] {
  const paths = new Set(refusals.map(({ file }) => file.path));
  return files.filter(({ path }) => !paths.has(path));
}

export function nameSome(names: readonly string[]): string {
  const more = names.length > NAMES_SHOWN ? ` and ${formatCount(names.length - NAMES_SHOWN)} more` : '';
  return names.slice(0, NAMES_SHOWN).join(', ') + more;
}

function sentenceOf(refusal: Refusal, names: string): string {
  switch (refusal.kind) {
    case 'changed':
      return `Changed since it was loaded: ${names}. With generated ids, its records could be stored a second time. To correct rejected lines, save them with "rejects --out" and import that file. ${ALL_THE_SAME}`;
    case 'moved':
      return `Loaded before under another path: ${names}. With generated ids, its records would be stored a second time. If it is that file, move it back, or leave it out with --exclude. If it is new data, give --reload-changed.`;
    case 'copy':
      return `Has the same records as another file: ${names}. With generated ids, they would be stored twice. If it is a copy, remove it, or leave it out with --exclude. If it is new data, give --reload-changed.`;
    case 'other-ids':
      return `Loaded by job ${refusal.job} with other ids or keys: ${names}. Its records would be stored a second time. Keep that job's flags, or load a new container. ${ALL_THE_SAME}`;
    case 'check':
      return `Not loaded: ${names}. ${refusal.message}`;
  }
}

/** The job's error. It is the same for the same refusals, in whatever order they were found. */
export function describeRefusals(refusals: readonly Refusal[]): string | undefined {
  const groups = new Map<string, Refusal[]>();
  for (const refusal of refusals.toSorted((a, b) => (a.file.name < b.file.name ? -1 : 1))) {
    const key = sentenceOf(refusal, '');
    if (!groups.get(key)?.push(refusal)) groups.set(key, [refusal]);
  }
  const nameOf = (refusal: Refusal): string =>
    refusal.file.name + ('from' in refusal ? ` (as ${refusal.from.path})` : '');
  const all = [...groups.values()];
  const sentences = all
    .slice(0, MESSAGES_SHOWN)
    .map((group) => sentenceOf(group[0], nameSome(group.map(nameOf))));
  const rest = all.slice(MESSAGES_SHOWN).flat();
  if (rest.length > 0) sentences.push(`Also not loaded: ${nameSome(rest.map(({ file }) => file.name))}.`);
  return printable(sentences.join(' ')) || undefined;
}
