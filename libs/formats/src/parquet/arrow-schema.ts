/* The Arrow schema that pyarrow, pandas, polars and R store in the footer. Its layout is Arrow's Schema.fbs. */

/** A column without children. */
export interface ArrowLeaf {
  /** For a duration, the decimals of a second that it counts in. */
  readonly durationDigits?: number;
  readonly integer?: { readonly bits: number; readonly isSigned: boolean };
  /** For a pandas period, its frequency, such as `M`. */
  readonly period?: string;
}

const [INT, DURATION] = [2, 18];
const MILLISECOND = 1;
/** Tables may be shared, so a corrupt schema could describe far more fields than it has bytes. */
const MAX_FIELDS = 200_000;

/** A FlatBuffers table. A read outside the bytes throws. */
class Table {
  constructor(
    private readonly bytes: Buffer,
    private readonly at: number,
  ) {}

  integer(field: number, width: 1 | 2 | 4, absent = 0): number {
    const at = this.find(field);
    return at === undefined ? absent : this.bytes.readIntLE(at, width);
  }

  table(field: number): Table | undefined {
    const at = this.follow(field);
    return at === undefined ? undefined : new Table(this.bytes, at);
  }

  *tables(field: number): Generator<Table> {
    const start = this.follow(field);
    if (start === undefined) return;
    const end = start + 4 * this.bytes.readUInt32LE(start);
    for (let at = start + 4; at <= end; at += 4)
      yield new Table(this.bytes, at + this.bytes.readUInt32LE(at));
  }

  text(field: number): string {
    const at = this.follow(field);
    return at === undefined
      ? ''
      : this.bytes.toString('utf8', at + 4, at + 4 + Math.min(200, this.bytes.readUInt32LE(at)));
  }

  private find(field: number): number | undefined {
    const index = this.at - this.bytes.readInt32LE(this.at);
    const slot = 4 + 2 * field;
    const offset = slot < this.bytes.readUInt16LE(index) ? this.bytes.readUInt16LE(index + slot) : 0;
    return offset === 0 ? undefined : this.at + offset;
  }

  private follow(field: number): number | undefined {
    const at = this.find(field);
    return at === undefined ? undefined : at + this.bytes.readUInt32LE(at);
  }
}

/** The leaves of the schema, in the order of the Parquet columns that store them. */
export function arrowLeaves(base64: string): ArrowLeaf[] {
  const framed = Buffer.from(base64, 'base64');
  const bytes = framed.subarray(framed.readInt32LE(0) === -1 ? 8 : 4);
  const leaves: ArrowLeaf[] = [];
  let visited = 0;
  const count = (): void => {
    if (++visited > MAX_FIELDS) throw new Error('its Arrow schema has too many fields');
  };

  const describe = (field: Table): ArrowLeaf => {
    const [kind, type] = [field.integer(2, 1), field.table(3)];
    if (type && kind === DURATION) return { durationDigits: 3 * type.integer(0, 2, MILLISECOND) };
    if (!type || kind !== INT) return {};
    const notes = new Map<string, string>();
    for (const note of field.tables(6)) {
      count();
      notes.set(note.text(0), note.text(1));
    }
    if (notes.get('ARROW:extension:name') === 'pandas.period')
      return { period: /"freq": ?"([^"]*)"/.exec(notes.get('ARROW:extension:metadata') ?? '')?.[1] };
    return { integer: { bits: type.integer(0, 4), isSigned: type.integer(1, 1) !== 0 } };
  };
  const visit = (field: Table): void => {
    count();
    const before = leaves.length;
    for (const child of field.tables(5)) visit(child);
    if (leaves.length === before) leaves.push(describe(field));
  };

  const schema = new Table(bytes, bytes.readUInt32LE(0)).table(2);
  for (const field of schema?.tables(1) ?? []) visit(field);
  return leaves;
}
