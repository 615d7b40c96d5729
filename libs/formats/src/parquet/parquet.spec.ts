import zlib from 'node:zlib';
import fc from 'fast-check';
import { parquetMetadata } from 'hyparquet';
import { ByteWriter, parquetWriteBuffer } from 'hyparquet-writer';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import type { ByteSource } from '#contracts';
import { FileError } from '#runtime';
import { readParquet } from './parquet.js';
import { collect } from '../tabular/rows.fixture.js';

function write(columns: Record<string, unknown[]>, schema?: object[], options: object = {}): Buffer {
  const columnData = Object.entries(columns).map(([name, data]) => ({ name, data }));
  const root = { name: 'root', num_children: columnData.length };
  const all = { columnData, schema: schema && [root, ...schema], statistics: false, ...options };
  return Buffer.from(parquetWriteBuffer(all as never));
}

/** The same pages under another footer. */
function refooter(file: Buffer, edit: (metadata: ReturnType<typeof JSON.parse>) => void): Buffer {
  const metadata = parquetMetadata(new Uint8Array(file).buffer);
  edit(metadata);
  const writer = new ByteWriter();
  writeMetadata(writer, metadata as never);
  const pages = file.subarray(0, file.length - metadata.metadata_length - 8);
  return Buffer.concat([pages, Buffer.from(writer.getBuffer()), Buffer.from('PAR1')]);
}

function sourceOf(bytes: Buffer, reads: number[] = []): ByteSource {
  return {
    file: {
      path: '/a.parquet',
      url: 'file:///a.parquet',
      name: 'a.parquet',
      size: bytes.length,
      version: '1',
    },
    async *read(start, end = bytes.length) {
      reads.push(end - start);
      yield bytes.subarray(start, (start + end) >> 1);
      yield bytes.subarray((start + end) >> 1, end);
    },
  };
}

const read = (bytes: Buffer, offset = 0) =>
  collect(readParquet(sourceOf(bytes), { offset, line: offset, bytes: 0 }));
const optional = (name: string, rest: object) => ({ name, repetition_type: 'OPTIONAL', ...rest });
const TEXT = { type: 'BYTE_ARRAY', converted_type: 'UTF8' };

/** The JSON of each stored value, once its column bears the annotation. */
async function rendered(type: string, data: unknown[], annotation: object = {}, writer = 'test') {
  const length = type === 'FIXED_LEN_BYTE_ARRAY' ? (data[0] as Uint8Array).length : undefined;
  const file = refooter(write({ v: data }, [optional('v', { type, type_length: length })]), (metadata) => {
    Object.assign(metadata.schema[1], annotation);
    metadata.created_by = writer;
  });
  return (await read(file)).map((row) => row.problem ?? row.json.slice('{"v":'.length, -1));
}

const hex = (text: string) => new Uint8Array(Buffer.from(text, 'hex'));
const utf8 = (text: string) => new Uint8Array(Buffer.from(text));
const decimal = (scale: number) => ({ converted_type: 'DECIMAL', scale, precision: 38 });
const timed = (type: string, unit: string, isAdjustedToUTC: boolean) => ({
  logical_type: { type, unit, isAdjustedToUTC },
});

describe('values', () => {
  const FIXED = 'FIXED_LEN_BYTE_ARRAY';
  test.each<[string, unknown, object, string]>([
    ['INT64', 9007199254740993n, {}, '9007199254740993'],
    ['INT64', -1n, { converted_type: 'UINT_64' }, '18446744073709551615'],
    ['INT32', -1, { converted_type: 'UINT_32' }, '4294967295'],
    ['INT32', -5, decimal(3), '-0.005'],
    ['INT64', 9007199254740993n, decimal(2), '90071992547409.93'],
    [FIXED, hex('ffffffffffffff9c'), decimal(2), '-1.00'],
    [FIXED, hex('80000000000000000001'), decimal(4), '-60446290980731458735.3087'],
    ['FLOAT', 1.1, {}, '1.1'],
    ['FLOAT', 3.4e38, {}, '3.4e+38'],
    ['FLOAT', -Infinity, {}, '"-Infinity"'],
    ['DOUBLE', NaN, {}, '"NaN"'],
    ['DOUBLE', 0.1 + 0.2, {}, '0.30000000000000004'],
    ['INT32', -719162, { converted_type: 'DATE' }, '"0001-01-01"'],
    ['INT32', 2147483646, { converted_type: 'DATE' }, '"+5881580-07-10"'],
    ['INT32', 2147483647, { converted_type: 'DATE' }, '"Infinity"'],
    ['INT64', 1n, { converted_type: 'TIMESTAMP_MILLIS' }, '"1970-01-01T00:00:00.001Z"'],
    ['INT64', -1n, timed('TIMESTAMP', 'MICROS', false), '"1969-12-31T23:59:59.999999"'],
    ['INT64', 1700000000123456789n, timed('TIMESTAMP', 'NANOS', true), '"2023-11-14T22:13:20.123456789Z"'],
    ['INT64', 86399999999999n, timed('TIME', 'NANOS', false), '"23:59:59.999999999"'],
    [FIXED, hex('01000000000000008d3d2500'), { type: 'INT96' }, '"1970-01-02T00:00:00.000000001Z"'],
    [
      FIXED,
      utf8('0123456789abcdef'),
      { logical_type: { type: 'UUID' } },
      '"30313233-3435-3637-3839-616263646566"',
    ],
    [FIXED, hex('0100000002000000dc050000'), { converted_type: 'INTERVAL' }, '"P1M2DT1.5S"'],
    ['BYTE_ARRAY', utf8('{"n":9007199254740993}'), { converted_type: 'JSON' }, '{"n":9007199254740993}'],
    ['BYTE_ARRAY', utf8('abc'), {}, '"YWJj"'],
  ])('%s %p %j is %s', async (type, value, annotation, json) => {
    expect(await rendered(type, [value, null], annotation)).toEqual([json, 'null']);
  });

  /** The values of a column that Spark describes as this type. */
  async function bySpark(
    type: string,
    data: unknown[],
    annotation: object,
    sparkType: string,
    notes: object,
  ) {
    const description = JSON.stringify({ type: 'struct', fields: [{ name: 'v', type: sparkType }] });
    const all = { 'sql.parquet.row.metadata': description, ...notes };
    const file = refooter(write({ v: data }, [optional('v', { type })]), (metadata) => {
      Object.assign(metadata.schema[1], annotation);
      metadata.created_by = 'parquet-mr version 1.10.1';
      metadata.key_value_metadata = Object.entries(all).map(([key, value]) => ({
        key: `org.apache.spark.${key}`,
        value,
      }));
    });
    return (await read(file)).map((row) => JSON.parse(row.json).v);
  }

  test("Spark's intervals are durations", async () => {
    const notes = { version: '3.5.1' };
    expect(await bySpark('INT64', [1_500_000n], {}, 'interval day to second', notes)).toEqual(['PT1.5S']);
    expect(await bySpark('INT32', [-14], {}, 'interval year to month', notes)).toEqual(['-P14M']);
  });

  test("Spark's Julian dates keep their day", async () => {
    // The days since 1970 that Java's GregorianCalendar gives for these dates.
    const days = [-719164, -354280, -141428, -141427];
    const dates = ['0001-01-01', '1000-01-01', '1582-10-04', '1582-10-15'];
    const date = { converted_type: 'DATE' };
    for (const notes of [{}, { version: '2.4.8' }, { version: '3.5.1', legacyDateTime: '' }])
      expect(await bySpark('INT32', days, date, 'date', notes)).toEqual(dates);
    expect(await bySpark('INT32', [-719162], date, 'date', { version: '3.5.1' })).toEqual([dates[0]]);
    const times = days.map((day) => BigInt(day) * 86_400_000n);
    expect(await bySpark('INT64', times, { converted_type: 'TIMESTAMP_MILLIS' }, 'timestamp', {})).toEqual(
      dates.map((text) => `${text}T00:00:00.000Z`),
    );
  });

  test("Impala's bare bytes are text", async () => {
    expect(await rendered('BYTE_ARRAY', [utf8('Zoë')], {}, 'impala version 1.3.0')).toEqual(['"Zoë"']);
  });

  test('invalid text or JSON rejects its row alone', async () => {
    expect(await rendered('BYTE_ARRAY', [hex('5a6feb'), utf8('ok')], TEXT)).toEqual([
      expect.stringMatching(/"v".*UTF-8/),
      '"ok"',
    ]);
    expect(await rendered('BYTE_ARRAY', [utf8('1,"id":2'), utf8('1')], { converted_type: 'JSON' })).toEqual([
      expect.stringMatching(/"v".*JSON/),
      '1',
    ]);
  });

  test('floats and times read back as what was stored', async () => {
    const floats = fc.sample(fc.float({ noNaN: true, noDefaultInfinity: true }), { seed: 5, numRuns: 2000 });
    expect((await rendered('FLOAT', floats)).map((json) => Math.fround(JSON.parse(json)) + 0)).toEqual(
      floats.map((n) => n + 0),
    );
    const dates = fc.sample(fc.date({ noInvalidDate: true }), { seed: 5, numRuns: 1000 });
    const millis = dates.map((date) => BigInt(date.getTime()));
    expect(await rendered('INT64', millis, timed('TIMESTAMP', 'MILLIS', true))).toEqual(
      dates.map((d) => JSON.stringify(d)),
    );
  });
});

describe('files', () => {
  const ids = Array.from({ length: 500 }, (_, index) => `id-${index}`);
  const expected = ids.map((id) => `{"id":"${id}"}`);
  /** A Zstandard frame of one stored block, and an LZ4 block of literals alone. */
  const zstd = (bytes: Uint8Array) => {
    const head = Buffer.from('28b52ffda000000000000000', 'hex');
    head.writeUInt32LE(bytes.length, 5);
    head.writeUIntLE(bytes.length * 8 + 1, 9, 3);
    return Buffer.concat([head, bytes]);
  };
  const lz4 = (bytes: Uint8Array) => {
    const extra = bytes.length - 15;
    return Buffer.from([0xf0, ...Array(Math.floor(extra / 255)).fill(255), extra % 255, ...bytes]);
  };
  const compressors = { GZIP: zlib.gzipSync, BROTLI: zlib.brotliCompressSync, ZSTD: zstd, LZ4_RAW: lz4 };

  test.each(['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'BROTLI', 'ZSTD', 'LZ4_RAW'])('%s', async (codec) => {
    expect(
      (await read(write({ id: ids }, undefined, { codec, compressors }))).map((row) => row.json),
    ).toEqual(expected);
  });

  test('nested rows survive a round trip, and resume after any row', async () => {
    const schema = [
      optional('text', TEXT),
      optional('items', { converted_type: 'LIST', num_children: 1 }),
      { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
      optional('element', { num_children: 2 }),
      optional('n', { type: 'INT32' }),
      optional('tags', { converted_type: 'MAP', num_children: 1 }),
      { name: 'key_value', repetition_type: 'REPEATED', num_children: 2 },
      { name: 'key', repetition_type: 'REQUIRED', ...TEXT },
      optional('value', { type: 'BOOLEAN' }),
    ];
    const tags = fc.dictionary(fc.constantFrom('a', '"', 'é'), fc.option(fc.boolean()));
    const item = fc.record({ n: fc.option(fc.integer()), tags: fc.option(tags) });
    const text = fc.oneof(fc.string({ unit: 'grapheme' }), fc.string(), fc.constant('\ufeff\n'));
    const row = fc.record({
      text: fc.option(text),
      items: fc.option(fc.array(fc.option(item), { maxLength: 4 })),
    });
    const sizes = fc.record({
      rowGroupSize: fc.integer({ min: 1, max: 12 }),
      pageSize: fc.integer({ min: 8, max: 99 }),
    });
    const property = fc.asyncProperty(fc.array(row, { minLength: 1 }), sizes, async (input, sizes) => {
      const file = write(
        { text: input.map((row) => row.text), items: input.map((row) => row.items) },
        schema,
        sizes,
      );
      const rows = await read(file);
      expect(rows.map((row) => JSON.parse(row.json))).toEqual(input);
      for (const [index, { offset, line, after }] of rows.entries()) {
        expect([offset, line]).toEqual([index, index + 1]);
        expect(await read(file, after.offset)).toEqual(rows.slice(index + 1));
      }
    });
    await fc.assert(property, { seed: 5, numRuns: 60 });
  });

  describe('of 12 MB', () => {
    const text = Array.from({ length: 1200 }, (_, index) => `${index}`.padEnd(10_000, 'x'));
    const large = (options: object) =>
      write({ a: text.slice(0, 600), b: text.slice(600) }, undefined, { codec: 'UNCOMPRESSED', ...options });

    test('are read in ranges, and only as far as the consumer goes', async () => {
      const reads: number[] = [];
      for await (const rows of readParquet(sourceOf(large({ rowGroupSize: 100 }), reads))) {
        expect(rows.reduce((sum, row) => sum + row.json.length, 0)).toBeLessThan(1_000_000);
        break;
      }
      expect(reads.reduce((sum, bytes) => sum + bytes)).toBeLessThan(3_000_000);
    });

    test.each([
      [100_000, 'UNCOMPRESSED'],
      [4_500_000, 'GZIP'],
      [100_000_000, 'UNCOMPRESSED'],
    ])('in one row group with pages of %d bytes, %s, lose no row', async (pageSize, codec) => {
      const rows = await read(
        large({
          rowGroupSize: 600,
          pageSize,
          codec,
          compressors: { GZIP: (bytes: Uint8Array) => zlib.gzipSync(bytes, { level: 0 }) },
        }),
        250,
      );
      expect(rows).toHaveLength(350);
      expect(rows.every(({ json }, i) => json === `{"a":"${text[250 + i]}","b":"${text[850 + i]}"}`)).toBe(
        true,
      );
    });
  });

  test('an empty file has no rows', async () => {
    expect(await read(Buffer.alloc(0))).toEqual([]);
  });

  test('a row group past the limit is refused from the footer', async () => {
    const file = refooter(write({ id: ids }), (metadata) => {
      metadata.row_groups[0].columns[0].meta_data.total_uncompressed_size = 3_000_000_000n;
    });
    await expect(read(file)).rejects.toThrow('Row group 1 takes 3.0 GB, past the limit of 2.0 GB');
  });

  test('a truncated, corrupt or encrypted file fails with the cause', async () => {
    const file = write({ id: ids });
    await expect(read(file.subarray(0, -9))).rejects.toThrow('truncated');
    await expect(read(Buffer.concat([file.subarray(0, -4), Buffer.from('PARE')]))).rejects.toThrow(
      'encrypted',
    );
    await expect(read(Buffer.from(file).fill(0xff, 4, 200))).rejects.toBeInstanceOf(FileError);
    const short = refooter(file, (metadata) => (metadata.row_groups[0].num_rows += 1n));
    await expect(read(short)).rejects.toMatchObject({ reason: 'CorruptParquet' });
  });

  test('lengths that would stall the decoder are refused', async () => {
    const damaged = (encoding: string, found: string, put: string) => {
      const columnData = [{ name: 'v', data: Array(40).fill(7), type: 'INT32', nullable: true, encoding }];
      const file = Buffer.from(parquetWriteBuffer({ columnData, codec: 'UNCOMPRESSED' } as never));
      file.write(put, file.indexOf(found, 0, 'hex'), 'hex');
      return read(file);
    };
    // The definition levels, a run of 40 ones, before the first value; then a block of 128 values in 4 parts.
    await expect(damaged('PLAIN', '500107000000', 'feffffff07')).rejects.toThrow('longer than its page');
    await expect(damaged('DELTA_BINARY_PACKED', '800104', '800100')).rejects.toThrow('delta blocks');
  });

  test("the source's error passes through", async () => {
    const failure = new Error('connection reset');
    const read = () => ({ [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(failure) }) });
    await expect(collect(readParquet({ ...sourceOf(Buffer.alloc(99)), read }))).rejects.toBe(failure);
  });
});
