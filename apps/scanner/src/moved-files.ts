import { basename } from 'node:path';
import { fileId, type Mapping, type SourceFile } from '#contracts';
import { spread } from '#formats';
import { folderFields } from '#mapping';
import { Limiter } from '#runtime';
import type { ContainerProbe } from './container-probe.js';
import { sameRecords } from './copies.js';
import { isCompressed, withoutCompression, type FileContents } from './file-contents.js';
import type { LoadHistory } from './load-history.js';
import type { Refusal } from './refusals.js';

/** A loaded file that a new one might be. */
interface Candidate {
  file: SourceFile;
  history: LoadHistory;
  /** That same version, if the source still has it. */
  present?: SourceFile;
}

interface Comparing {
  probe: ContainerProbe;
  contents: FileContents;
  budget: { records: number };
}

/** How many pairs of files a scan compares, beyond one for each new file that has the size of a loaded one. */
const COMPARISONS = 256;
/** How many files that have left the source a new one is compared with, on no other hint than its compression. */
const BLIND_COMPARISONS = 8;
const FILES_AT_ONCE = 8;
const GLANCE = { bytes: 4096, records: 2 };
const CLOSE_LOOK = { bytes: 4 * 1024 * 1024, records: 8 };
/** How many more records a scan looks up, since two days of a feed may differ in just one. */
const RECORDS_CONFIRMED = 10_000;

/** What a file may keep when it is moved or compressed, the most telling first. A local file keeps its version. */
function keysOf(file: SourceFile, contents: FileContents): string[] {
  const { path, name, size, version } = file;
  const traits = [
    `${size} ${version}`,
    withoutCompression(path),
    `${size} ${name}`,
    `${size} ${basename(name)}`,
    size,
  ];
  const keys = traits.map((trait, index) => `${index} ${trait}`);
  const contentSize = contents.contentSize(file);
  return contentSize === undefined ? keys : [...keys, `content ${contentSize}`];
}

function compressionOf({ name }: SourceFile): string {
  return name.slice(withoutCompression(name).length).toLowerCase();
}

function plainName({ name }: SourceFile): string {
  return withoutCompression(basename(name));
}

/** Loaded files by the traits that they share with new ones. Each list is short, and has the files that left the source first, then the newest. */
class Candidates {
  private readonly lists = new Map<string, Candidate[]>();
  /** By compression, and by that and the name. The size of what was compressed is seldom known, so these have no other trait. */
  private readonly recompressed = new Map<string, Candidate[]>();
  private readonly compressions = new Set<string>();

  constructor(
    private readonly contents: FileContents,
    histories: readonly LoadHistory[],
    files: readonly SourceFile[],
    listed: readonly SourceFile[],
  ) {
    const wanted = new Set(files.flatMap((file) => keysOf(file, contents)));
    const names = new Set(files.map(plainName));
    const byPath = new Map(listed.map((file) => [file.path, file]));
    const hasLeft = ({ present }: Candidate): boolean => !present;
    const add = (lists: Map<string, Candidate[]>, key: string, candidate: Candidate, most: number): void => {
      const list = lists.get(key) ?? [];
      if (list.length < most) lists.set(key, [...list, candidate]);
    };
    const all = histories.flatMap((history) =>
      history
        .files()
        .filter(({ size }) => size > 0)
        .reverse()
        .map((file) => {
          const now = byPath.get(file.path);
          return { file, history, present: now?.version === file.version ? now : undefined };
        }),
    );
    for (const candidate of [...all.filter(hasLeft), ...all.filter((each) => !hasLeft(each))]) {
      const { file } = candidate;
      for (const key of keysOf(file, contents))
        if (wanted.has(key)) add(this.lists, key, candidate, COMPARISONS);
      const compression = compressionOf(file);
      this.compressions.add(compression);
      if (names.has(plainName(file)))
        add(this.recompressed, `${compression}/${plainName(file)}`, candidate, BLIND_COMPARISONS);
      if (hasLeft(candidate)) add(this.recompressed, compression, candidate, BLIND_COMPARISONS);
    }
  }

  of(file: SourceFile, most: number): Candidate[] {
    const lists = keysOf(file, this.contents).map((key) => this.lists.get(key)?.slice(0, most) ?? []);
    const others = [...this.compressions].filter((each) => each !== compressionOf(file));
    const keys = [...others.map((each) => `${each}/${plainName(file)}`), ...others];
    const recompressed = keys.flatMap((key) => this.recompressed.get(key) ?? []);
    return [...new Set([...lists.flat(), ...recompressed])]
      .filter((other) => other.file.path !== file.path)
      .slice(0, most);
  }
}

/** The same bytes in `day=1/` and `day=2/` are different records. */
function foldersDiffer(a: SourceFile, b: SourceFile, mapping: Mapping): boolean {
  const other = folderFields(b, mapping, []);
  return [...folderFields(a, mapping, [])].some(([name, value]) => (other.get(name) ?? value) !== value);
}

/** Whether the container holds the file's records under the ids that they would have had at the candidate's path. */
async function isSameFile(
  { probe, contents, budget }: Comparing,
  file: SourceFile,
  { file: old, history, present }: Candidate,
): Promise<boolean> {
  const { mapping } = history.job.spec;
  const sameVersion = file.version === old.version;
  if ((present || !sameVersion) && foldersDiffer(file, old, mapping)) return false;
  const look = async ({ bytes, records }: typeof GLANCE): Promise<boolean[]> => {
    const documents = await probe.documentsAs(file, old, mapping, bytes);
    return Promise.all(spread(documents, records).map((document) => probe.holds(document)));
  };
  if (!(await look(GLANCE)).includes(true)) return false;
  if (present) return (await sameRecords(contents, [file, present])).length > 0;
  if (sameVersion) return true;
  if (!(await look(CLOSE_LOOK)).includes(false)) {
    const documents = await probe.documentsAs(file, old, mapping, CLOSE_LOOK.bytes);
    if (documents.length > budget.records) return true;
    budget.records -= documents.length;
    if (!(await Promise.all(documents.map((document) => probe.holds(document)))).includes(false)) return true;
  }
  // Different files may begin alike. But of a file that was stored in part, the start is all there is to find.
  const loaded = (await history.view()).file(old.path);
  return loaded !== undefined && fileId(loaded.file) === fileId(old) && loaded.state !== 'done';
}

/** The files that were loaded under another path. An equal size is only a hint, which the container must confirm. */
export async function findMoved(
  probe: ContainerProbe,
  contents: FileContents,
  histories: readonly LoadHistory[],
  files: readonly SourceFile[],
  listed: readonly SourceFile[],
): Promise<Refusal[]> {
  if (files.length === 0) return [];
  if (histories.some((history) => !history.files().every(isCompressed))) await contents.readSizes(files);
  const candidates = new Candidates(contents, histories, files, listed);
  const suspects = files.filter((file) => candidates.of(file, 2).length > 0);
  const most = 1 + Math.floor(COMPARISONS / suspects.length);
  const limiter = new Limiter(FILES_AT_ONCE);
  const comparing = { probe, contents, budget: { records: RECORDS_CONFIRMED } };
  const compare = async (file: SourceFile): Promise<Refusal[]> => {
    for (const candidate of candidates.of(file, most))
      if (await isSameFile(comparing, file, candidate))
        return [{ kind: 'moved', file, from: candidate.file }];
    return [];
  };
  return (await Promise.all(suspects.map((file) => limiter.run(() => compare(file))))).flat();
}
