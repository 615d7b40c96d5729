import type { Mapping, SourceFile } from '#contracts';
import {
  folderFields,
  ID,
  isObject,
  isSame,
  type JsonObject,
  LIMITS,
  type Mapper,
  parseRecord,
  type Path,
  recordsPath,
  showPath,
  sourcesOf,
  valueAt,
} from '#mapping';
import { printable, shellWord } from '#runtime';
import { AmbiguousFileError } from '../ambiguous-file-error.js';
import type { TextFile } from '../text/text-file.js';
import { fieldsBeside, isColumnar, type Needs, wrappedCollections } from './collections.js';
import { closed, leadingValues } from './leading-values.js';
import { EVERY_MEMBER } from './nested.js';

const HEAD_BYTES = 32 * 1024;
const PLACES_NAMED = 3;
const NOWHERE = { offset: 0, line: 0, nextOffset: 0, nextLine: 0, nextBytes: 0, nextState: undefined };

function needsOf(file: SourceFile, mapping: Mapping, { plan }: Mapper): Needs {
  const folders = folderFields(file, mapping, plan.types);
  const own = (paths: Path[]): Path[] => paths.filter(([name]) => !folders.has(name));
  const id = mapping.generateId ? [ID] : own(sourcesOf(ID, plan.id, plan));
  const key = own(
    plan.keys.flatMap(({ path, origin }) => (isSame(path, ID) ? [] : sourcesOf(path, origin, plan))),
  );
  const has = (value: JsonObject, paths: Path[]): boolean =>
    paths.every((path) => {
      const found = valueAt(value, path);
      // Of objects, only a wrapper of mongoexport stands for a plain value.
      return isObject(found)
        ? Object.keys(found)[0]?.startsWith('$')
        : found !== undefined && !Array.isArray(found);
    });
  return {
    hasId: (value) => has(value, id) || (plan.spareId !== undefined && has(value, [plan.spareId])),
    hasKey: key.length > 0 ? (value) => has(value, key) : undefined,
    idIsOptional: mapping.generateId ?? false,
    keyIsOptional: plan.allowsMissingKey,
  };
}

function isDocument(raw: Buffer, mapping: Mapping, mapper: Mapper): boolean {
  return !mapping.generateId && mapper.map({ ...NOWHERE, raw }, false).problem === undefined;
}

/** The first objects that would each be taken for one record. None where a look at them is not needed. */
async function firstObjects(
  text: TextFile,
  mapping: Mapping,
  mapper: Mapper,
): Promise<{ values: JsonObject[]; isSole: boolean }> {
  const path = recordsPath(mapping);
  for (let length = HEAD_BYTES; ; length = Math.min(4 * length, LIMITS.recordBytes)) {
    const { text: head } = await text.head(length);
    const { whole, cut, isSole } = leadingValues(head);
    const isLong = whole.length === 0 && cut !== undefined && head.length === length;
    const mayGrow = isLong && length < LIMITS.recordBytes;
    if (path.length === 0 && mayGrow) continue;
    if (path.length === 0 && whole.length > 0 && isDocument(whole[0], mapping, mapper))
      return { values: [], isSole };
    // What is cut off a value may hold its id and key, so a cut one is judged only for want of a whole one.
    const raws = isLong ? [closed(cut)] : whole;
    const values = raws.map((raw) => valueAt(parseRecord(raw), path));
    if (mayGrow && !Array.isArray(values[0])) continue;
    return { values: values.filter(isObject), isSole };
  }
}

function flagFor(path: Path): string {
  return `--records-at ${shellWord(showPath(path))}`;
}

/**
 * Throws an `AmbiguousFileError` if the file's first values seem to wrap the records, as a page of an API does.
 * Read as it is, such a file would give one document, or one reject whose reason misleads.
 */
export async function refuseWrapped(
  text: TextFile,
  file: SourceFile,
  mapping: Mapping,
  mapper: Mapper,
): Promise<void> {
  const { recordsAt, pinned } = mapping;
  const path = recordsPath(mapping);
  if (pinned?.format === 1 || recordsAt?.endsWith('/') || path.at(-1) === EVERY_MEMBER) return;
  const { values, isSole } = await firstObjects(text, mapping, mapper);
  if (values.length === 0) return;
  const needs = needsOf(file, mapping, mapper);
  const asRecord = `If each value is one record as it is, add --records-at ${shellWord(`${recordsAt ?? ''}/`)}.`;
  // In JSON Lines, a file with one line is only a short file.
  const fillsFile = isSole && !/\.(jsonl|ndjson)\b/i.test(file.name);
  const keyNames = mapper.plan.keys.map((key) => key.path.join('/'));
  if (fillsFile && isColumnar(values[0], ['id', ...keyNames])) {
    throw new AmbiguousFileError(
      'WrappedRecords',
      'The file seems to hold a table by columns. Write it again with one object for each row, as pandas does with ' +
        `orient='records'. ${asRecord}`,
    );
  }
  const wrapped = values
    .map((value) => ({ value, collections: wrappedCollections(value, needs, fillsFile, !isSole) }))
    .filter(({ collections }) => collections.length > 0);
  if (2 * wrapped.length <= values.length) return;
  const [{ value, collections }] = wrapped;
  const [likeliest, ...others] = collections.slice(0, PLACES_NAMED).map((found) => [...path, ...found.path]);
  const isKeyed = likeliest.at(-1) === EVERY_MEMBER;
  const holder = showPath(isKeyed ? likeliest.slice(0, -1) : likeliest);
  const where = isKeyed
    ? `the members of ${holder ? `'${holder}'` : 'its object'}, keyed by id`
    : `in '${holder}'`;
  const lost = fieldsBeside(value, collections[0].path).map((name) => `'${name.slice(0, 100)}'`);
  const shown = lost.length > PLACES_NAMED ? [...lost.slice(0, PLACES_NAMED), '…'] : lost;
  const loss = lost.length > 0 ? ` That leaves out ${shown.join(', ')}.` : '';
  const more =
    others.length > 0
      ? ` More seem to be at ${others.map(flagFor).join(' and ')}, each an import of its own.`
      : '';
  throw new AmbiguousFileError(
    'WrappedRecords',
    printable(
      `The records seem to be ${where}. To load them, add ${flagFor(likeliest)}.${loss}${more} ${asRecord}`,
    ),
  );
}
