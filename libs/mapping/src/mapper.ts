import type { Mapping, SourceFile } from '#contracts';
import { formatCount } from '#runtime';
import type { Field } from './json/field.js';
import { scanned, scanRecord } from './json/scanner.js';
import { LIMITS } from './limits.js';
import type { BadRecord, Parsed, Placed, ReadOptions, RejectKind } from './record.js';
import { folderFields, hiveStep } from './hive.js';
import { Identity } from './identity.js';
import { largeNumberError, quoteSpans } from './large-numbers.js';
import { mongoStep } from './mongo.js';
import { showPath } from './paths.js';
import { hidesFields, type Plan, planMapping } from './plan.js';
import { RecordError } from './record-error.js';
import { renameStep, type Step, typesStep } from './steps.js';
import { type IdGenerator, idGenerator } from './uuid.js';

const megabytes = (bytes: number): string => `${bytes / 2 ** 20} MB`;
const DOCUMENT_LIMIT = `Cosmos DB's limit of ${megabytes(LIMITS.documentBytes)}`;
export const TOO_DEEP = `The record is nested deeper than Cosmos DB's limit of ${LIMITS.depth} levels.`;

/** The reason for a record over `LIMITS.recordBytes`. */
export function tooLong(bytes: number): string {
  return `The record has ${formatCount(bytes)} bytes: over ${megabytes(LIMITS.recordBytes)}, and far past ${DOCUMENT_LIMIT}.`;
}

/** A rejected record. With `truncated`, `place.raw` is only its start. */
export function badRecord(place: Placed, problem: string, truncated = false, kind?: RejectKind): BadRecord {
  const { offset, line, nextOffset, nextLine, nextBytes, nextState } = place;
  truncated ||= place.raw.length > LIMITS.documentBytes;
  const raw = truncated ? Buffer.from(place.raw.subarray(0, LIMITS.excerptBytes)) : place.raw;
  return { offset, line, raw, nextOffset, nextLine, nextBytes, nextState, problem, truncated, kind };
}

function rescan(record: Buffer, root: Field, isExact: boolean): void {
  if (record.length > LIMITS.recordBytes) throw new RecordError(tooLong(record.length));
  if (!scanRecord(record, root, isExact))
    throw new RecordError(scanned.tooDeep ? TOO_DEEP : 'The record is not valid JSON.');
}

function refuseRepeats(): void {
  if (scanned.repeated === undefined) return;
  throw new RecordError(
    `The record has '${showPath(scanned.repeated.path)}' twice, so its value is ambiguous.`,
  );
}

/** Turns the records of one file into documents. */
export class Mapper {
  readonly plan: Plan;
  /** What to scan a record for, before calling `map`. */
  readonly root: Field;
  /** Whether reasons for rejects must quote nothing from a record. */
  readonly hidesText: boolean;
  private readonly largeNumbers: Mapping['largeNumbers'];
  private readonly steps: Step[] = [];
  private readonly identity: Identity;
  private readonly generateId: IdGenerator | undefined;

  /** @param isCsv Whether the records are rows of a CSV file, whose reader converts its columns itself. */
  constructor(file: SourceFile, { mapping, partitionKey }: ReadOptions, isCsv = false) {
    const plan = (this.plan = planMapping(mapping, partitionKey, isCsv));
    const folders = folderFields(file, mapping, plan.types);
    const isFormat1 = mapping.pinned?.format === 1;
    this.hidesText = hidesFields(mapping);
    this.largeNumbers = mapping.largeNumbers ?? (isFormat1 ? 'round' : undefined);
    if (mapping.format === 'mongo') this.steps.push(mongoStep());
    if (folders.size > 0) this.steps.push(hiveStep(folders));
    const types = plan.types.filter(([path]) => !isCsv || path.length > 1 || folders.has(path[0]));
    if (types.length > 0) this.steps.push(typesStep(types, this.hidesText));
    if (plan.renames.length > 0) this.steps.push(renameStep(plan));
    this.identity = new Identity(plan, partitionKey, isFormat1);
    this.root = (this.steps[0] ?? this.identity).root;
    this.generateId = mapping.generateId ? idGenerator(file.path) : undefined;
  }

  /** Maps the object in `place.raw`. With `isScanned`, it is the one that was scanned last. */
  map(place: Placed, isScanned: boolean): Parsed {
    const { identity, steps, root } = this;
    const { offset, line, raw, nextOffset, nextLine, nextBytes, nextState, isExact = false } = place;
    try {
      if (!isScanned) rescan(raw, root, isExact);
      const generated = this.generateId?.(offset, place.original ?? raw);
      let body = raw;
      if (scanned.bareWords.length > 0) rescan((body = quoteSpans(root, scanned.bareWords)), root, isExact);
      for (let index = 0; index < steps.length; index++) {
        refuseRepeats();
        body = steps[index].apply() ?? body;
        rescan(body, (steps[index + 1] ?? identity).root, isExact);
      }
      refuseRepeats();
      const id = identity.id(generated);
      const key = identity.key(id, isExact);
      const changed = identity.body();
      body = changed ?? body;
      // The numbers that were counted may have been dropped, or have become the id.
      if (changed !== undefined && scanned.unsafeNumbers > 0) rescan(body, identity.root, isExact);
      let { unsafeNumbers } = scanned;
      if (scanned.largeNumbers.length > 0 && this.largeNumbers !== 'round') {
        if (this.largeNumbers !== 'text') throw largeNumberError(identity.root, this.plan, this.hidesText);
        body = quoteSpans(identity.root, scanned.largeNumbers);
        unsafeNumbers -= scanned.largeNumbers.length;
      }
      if (body.length > LIMITS.documentBytes)
        throw new RecordError(`The document has ${formatCount(body.length)} bytes, over ${DOCUMENT_LIMIT}.`);
      const problem = undefined;
      return {
        offset,
        line,
        raw,
        nextOffset,
        nextLine,
        nextBytes,
        nextState,
        problem,
        id,
        key,
        body,
        unsafeNumbers,
      };
    } catch (error) {
      if (error instanceof RecordError) return badRecord(place, error.message, false, error.kind);
      throw error;
    }
  }
}
