import { basename } from 'node:path';
import { fileId, type Mapping, type SourceFile } from '#contracts';
import { spread } from '#formats';
import { folderFields } from '#mapping';
import { Limiter } from '#runtime';
import type { ContainerProbe } from './container-probe.js';
import type { LoadHistory } from './load-history.js';
import type { Refusal } from './refusals.js';

/** A loaded file that a new one might be. */
interface Candidate {
  file: SourceFile;
  history: LoadHistory;
}

/** How many pairs of files a scan compares, beyond one for each new file that has the size of a loaded one. */
const COMPARISONS = 256;
const FILES_AT_ONCE = 8;
const GLANCE = { bytes: 4096, records: 2 };
const CLOSE_LOOK = { bytes: 4 * 1024 * 1024, records: 8 };

/** What a file may keep when it is moved or compressed, the most telling first. A local file keeps its version. */
function keysOf({ path, name, size, version }: SourceFile): string[] {
  const stem = path.replace(/\.(gz|gzip|zst|zstd)$/i, '');
  const traits = [`${size} ${version}`, stem, `${size} ${name}`, `${size} ${basename(name)}`, size];
  return traits.map((trait, index) => `${index} ${trait}`);
}

/** Loaded files by the traits that they share with new ones. Each list is short, and has the files that left the source first, then the newest. */
class Candidates {
  private readonly lists = new Map<string, Candidate[]>();

  constructor(histories: readonly LoadHistory[], wanted: ReadonlySet<string>, listed: ReadonlySet<string>) {
    const all = histories.flatMap((history) =>
      history
        .files()
        .filter((file) => file.size > 0 && keysOf(file).some((key) => wanted.has(key)))
        .reverse()
        .map((file) => ({ file, history })),
    );
    const isListed = ({ file }: Candidate): number => Number(listed.has(file.path));
    for (const candidate of all.sort((a, b) => isListed(a) - isListed(b))) {
      for (const key of keysOf(candidate.file)) {
        const list = this.lists.get(key) ?? [];
        if (list.length < COMPARISONS) this.lists.set(key, [...list, candidate]);
      }
    }
  }

  of(file: SourceFile, most: number): Candidate[] {
    const lists = keysOf(file).map((key) => this.lists.get(key)?.slice(0, most) ?? []);
    return [...new Set(lists.flat())].filter((other) => other.file.path !== file.path).slice(0, most);
  }
}

/** The same bytes in `day=1/` and `day=2/` are different records. */
function foldersDiffer(a: SourceFile, b: SourceFile, mapping: Mapping): boolean {
  const other = folderFields(b, mapping, []);
  return [...folderFields(a, mapping, [])].some(([name, value]) => (other.get(name) ?? value) !== value);
}

/** Whether the container holds the file's records under the ids that they would have had at the candidate's path. */
async function isSameFile(
  probe: ContainerProbe,
  file: SourceFile,
  { file: old, history }: Candidate,
): Promise<boolean> {
  const { mapping } = history.job.spec;
  const sameVersion = file.version === old.version;
  if (!sameVersion && foldersDiffer(file, old, mapping)) return false;
  const look = async ({ bytes, records }: typeof GLANCE): Promise<boolean[]> => {
    const documents = await probe.documentsAs(file, old, mapping, bytes);
    return Promise.all(spread(documents, records).map((document) => probe.holds(document)));
  };
  if (!(await look(GLANCE)).includes(true)) return false;
  if (sameVersion || !(await look(CLOSE_LOOK)).includes(false)) return true;
  // Different files may begin alike. But of a file that was stored in part, the start is all there is to find.
  const loaded = (await history.view()).file(old.path);
  return loaded !== undefined && fileId(loaded.file) === fileId(old) && loaded.state !== 'done';
}

/** The files that were loaded under another path. An equal size is only a hint, which the container must confirm. */
export async function findMoved(
  probe: ContainerProbe,
  histories: readonly LoadHistory[],
  files: readonly SourceFile[],
  listed: readonly SourceFile[],
): Promise<Refusal[]> {
  const candidates = new Candidates(
    histories,
    new Set(files.flatMap(keysOf)),
    new Set(listed.map(({ path }) => path)),
  );
  const suspects = files.filter((file) => candidates.of(file, 2).length > 0);
  const most = 1 + Math.floor(COMPARISONS / suspects.length);
  const limiter = new Limiter(FILES_AT_ONCE);
  const compare = async (file: SourceFile): Promise<Refusal[]> => {
    for (const candidate of candidates.of(file, most))
      if (await isSameFile(probe, file, candidate)) return [{ kind: 'moved', file, from: candidate.file }];
    return [];
  };
  return (await Promise.all(suspects.map((file) => limiter.run(() => compare(file))))).flat();
}
