import type { SchemaTree } from 'hyparquet';
import { formatBytes } from '#runtime';
import { type ColumnReader, mismatch } from './parquet-column.js';
import { type Leaf, unsupported } from './parquet-page.js';
import { rendererFor } from './parquet-values.js';
import { MAX_ROW_BYTES } from '../tabular/row.js';

/** Reads the next value of one part of the schema from its columns, as JSON. */
type Read = (columns: readonly ColumnReader[]) => string;

/** How many of the fields down to here may be absent, and how many repeat. */
interface Levels {
  readonly definition: number;
  readonly repetition: number;
}

const MAX_LEVEL = 255;
const TOO_LONG = `The row is longer than the limit of ${formatBytes(MAX_ROW_BYTES)}.`;

/** Puts rows together from their columns, straight into JSON text. */
export class RowShape {
  readonly leaves: Leaf[] = [];
  /** Why the row last read is rejected, if it is. */
  problem?: string;
  private readonly root: Read;
  private readonly repeated: number[];

  /** @param bytesAreText Whether the writer leaves its strings without annotation. */
  constructor(
    schema: SchemaTree,
    private readonly bytesAreText: boolean,
  ) {
    this.root = this.struct(schema, { definition: 0, repetition: 0 });
    this.repeated = this.leaves.flatMap((leaf, index) => (leaf.maxRepetition > 0 ? [index] : []));
  }

  read(columns: readonly ColumnReader[]): string {
    this.problem = undefined;
    const json = this.root(columns);
    for (const index of this.repeated) if (columns[index].repetition > 0) throw mismatch();
    return json;
  }

  private field(node: SchemaTree, above: Levels): Read {
    const { repetition_type: repetition } = node.element;
    if (repetition === 'REPEATED')
      return this.sequence(above, '[', ']', (levels) => this.content(node, levels));
    if (repetition !== 'OPTIONAL') return this.content(node, above);
    const levels = { ...above, definition: above.definition + 1 };
    const first = this.leaves.length;
    const read = this.content(node, levels);
    const skip = this.skipper(first);
    return (columns) =>
      columns[first].definition >= levels.definition ? read(columns) : skip(columns, 'null');
  }

  private content(node: SchemaTree, levels: Levels): Read {
    const { element, children } = node;
    const kind = element.logical_type?.type ?? element.converted_type;
    if (kind === 'VARIANT')
      throw unsupported(`the VARIANT type in column ${JSON.stringify(node.path.join('.'))}`);
    if (children.length === 0) return this.leaf(node, levels);
    const [entry] = children;
    const isList = kind === 'LIST';
    const isMap = kind === 'MAP' || kind === 'MAP_KEY_VALUE';
    if (!(isList || isMap) || children.length > 1 || entry.element.repetition_type !== 'REPEATED') {
      return this.struct(node, levels);
    }
    if (isMap && entry.children.length === 2)
      return this.sequence(levels, '{', '}', (inner) => this.pair(entry, inner));
    // Older writers repeat the item itself, with no group around it; the format's rules tell by these signs.
    const wrapped =
      entry.children.length === 1 &&
      entry.children[0].element.repetition_type !== 'REPEATED' &&
      !['array', `${element.name}_tuple`].includes(entry.element.name);
    return this.sequence(levels, '[', ']', (inner) =>
      wrapped ? this.field(entry.children[0], inner) : this.content(entry, inner),
    );
  }

  private struct(node: SchemaTree, levels: Levels): Read {
    const reads = node.children.map((child) => this.field(child, levels));
    const prefixes = node.children.map(({ element }, i) =>
      [i ? ',' : '{', JSON.stringify(element.name), ':'].join(''),
    );
    return (columns) => {
      let json = '';
      for (let index = 0; index < reads.length; index++) json += prefixes[index] + reads[index](columns);
      return json.length > MAX_ROW_BYTES ? this.reject(TOO_LONG, '{}') : `${json}}`;
    };
  }

  private pair(entry: SchemaTree, levels: Levels): Read {
    const [readKey, readValue] = entry.children.map((child) => this.field(child, levels));
    return (columns) => {
      const key = readKey(columns);
      return `${key.startsWith('"') ? key : JSON.stringify(key)}:${readValue(columns)}`;
    };
  }

  private sequence(above: Levels, open: string, close: string, item: (levels: Levels) => Read): Read {
    const levels = { definition: above.definition + 1, repetition: above.repetition + 1 };
    const first = this.leaves.length;
    const read = item(levels);
    const skip = this.skipper(first);
    const empty = open + close;
    return (columns) => {
      const column = columns[first];
      if (column.definition < levels.definition) return skip(columns, empty);
      let json = open + read(columns);
      while (column.repetition === levels.repetition) {
        const next = read(columns);
        if (json.length <= MAX_ROW_BYTES) json += `,${next}`;
      }
      return json.length > MAX_ROW_BYTES ? this.reject(TOO_LONG) : json + close;
    };
  }

  private leaf({ element, path }: SchemaTree, levels: Levels): Read {
    if (levels.definition > MAX_LEVEL) throw unsupported(`more than ${MAX_LEVEL} levels of nesting`);
    const name = path.join('.');
    const index = this.leaves.length;
    const render = rendererFor(element, this.bytesAreText);
    this.leaves.push({
      name,
      element,
      render,
      maxDefinition: levels.definition,
      maxRepetition: levels.repetition,
    });
    const isJson = (element.logical_type?.type ?? element.converted_type) === 'JSON';
    const invalid = `Column ${JSON.stringify(name)} holds a value that is not valid ${isJson ? 'JSON' : 'UTF-8'}, or is longer than ${formatBytes(MAX_ROW_BYTES)}.`;
    return (columns) => columns[index].take() ?? this.reject(invalid);
  }

  /** Passes an absent value in each of the leaves added since `first`. */
  private skipper(first: number): (columns: readonly ColumnReader[], json: string) => string {
    const end = this.leaves.length;
    return (columns, json) => {
      for (let index = first; index < end; index++) columns[index].skipNull();
      return json;
    };
  }

  private reject(problem: string, json = 'null'): string {
    this.problem ??= problem;
    return json;
  }
}
