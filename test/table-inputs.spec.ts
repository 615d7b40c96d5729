import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { AmbiguousFileError } from '#formats';
import { cursorAfter } from '#mapping';
import { read, sourceOf } from '../libs/formats/src/reading.fixture.js';
import { Pipeline } from './support/pipeline.fixture.js';
import { World } from './support/world.js';

/* Files and expected values come from other programs: see tables/make-files.py and tables/record-format-1.mjs. */
const fixture = (name) => readFileSync(join(import.meta.dirname, 'tables', name));
const file = (name) => fixture(`files/${name}`);
const EXPECTED = JSON.parse(fixture('expected.json').toString());
const FORMAT_1 = JSON.parse(fixture('format-1.json').toString());
const GENERATED = { generateId: true, generatePk: true };

/** Each row as it is read, or its line and the reason to reject it. */
async function rows(content, mapping = {}, name = 'a.csv') {
  const { records, error } = await read(content, { name, mapping });
  if (error) throw error;
  return records.map(({ raw, line, problem }) =>
    problem ? `${line}: ${problem}` : JSON.parse(raw.toString()),
  );
}
const cells = async (...args) =>
  (await rows(...args)).map((row) => (typeof row === 'string' ? row : Object.values(row)));

/** Why the file stops a load, which it must do before it gives any row. */
async function stop(content, mapping = {}, name = 'a.csv') {
  const { records, error } = await read(content, { name, mapping });
  expect(error).toBeInstanceOf(AmbiguousFileError);
  expect(records).toEqual([]);
  return error.message;
}

const split = (text, delimiter = ',') => text.split('\n').map((line) => line.split(delimiter));

describe('as other programs read them', () => {
  test.each(Object.keys(EXPECTED).filter((name) => !/^(levels|int128)/.test(name)))('%s', async (name) => {
    expect(await rows(file(name), {}, name)).toEqual(EXPECTED[name]);
    expect(await rows(file(name), { generateId: true }, name)).toEqual(EXPECTED[name]);
  });

  test('128-bit integers keep their digits', async () => {
    const [{ signed, unsigned }] = EXPECTED['int128.parquet'];
    const { records } = await read(file('int128.parquet'), { name: 'a.parquet' });
    expect(records[0].raw.toString()).toBe(`{"id":"r0","pk":"a","signed":${signed},"unsigned":${unsigned}}`);
  });

  test('a pandas index goes on where reading resumes', async () => {
    const from = { offset: 2, line: 2, bytes: 0 };
    const { outline } = await read(file('range-index.parquet'), { name: 'a.parquet', from });
    expect(outline.map((text) => JSON.parse(text))).toEqual(EXPECTED['range-index.parquet'].slice(2));
  });
});

describe('CSV without a header', () => {
  test.each([
    '501,north,3.5\n502,south,4.5\n503,north,1.5',
    '501,north,3.5',
    '501,north,NULL\n502,south,4.5',
    '501,,\n502,south,4.5\n503,east,1',
    'Ann,2026-01-02,x\nBob,2026-01-03,y',
    'A-17,red,x\nA-204,blue,y',
    'Ann,north,x\nBob,south,y\nCy,north,z',
    'ann@example.com,Ann,x\nbob@example.com,Bob,y',
    '2001,5,x\n2002,6,y',
  ])('%j stops, and --columns loads every row', async (text) => {
    expect(await stop(text, GENERATED)).toMatch(/--columns.*--header-line \d/);
    expect(await stop(text)).toMatch(/--columns/);
    for (const delimiter of [',', ';', '\t']) {
      const mapping = { ...GENERATED, columns: ['a', 'b', 'c'] };
      expect(await rows(text.replaceAll(',', delimiter), mapping)).toEqual(
        split(text).map(([a, b, c]) => ({ a, b, c })),
      );
    }
  });

  test.each([
    'name,town\nAnn,Oslo\nBob,Rome',
    'col1,col2\nval1,val2',
    'country,2019,2020\nNorway,5.3,5.4\nItaly,59,58',
    'region,2026-01,2026-02\neu,1,2',
    'n,1,2\n7,8,9',
    'name,age,score\nBob,unknown,absent\nAnn,1,2\nCy,3,4',
    'name,age\nBob,\nAnn,1',
    'name,age',
  ])('%j has a header, and needs no flag', async (text) => {
    const [names, ...data] = split(text);
    expect(await rows(text, GENERATED)).toEqual(
      data.map((row) => Object.fromEntries(row.map((cell, index) => [names[index], cell]))),
    );
  });

  test('--header-line confirms a header, or that there is none', async () => {
    const text = '0,1\n5,6';
    await stop(text, GENERATED);
    expect(await rows(text, { ...GENERATED, headerLine: 1 })).toEqual([{ 0: '5', 1: '6' }]);
    expect((await rows(text, { ...GENERATED, headerLine: 0 }))[0]).toEqual({ column1: '0', column2: '1' });
  });

  test('--columns does not make a document of a header', async () => {
    const columns = ['id', 'pk'];
    expect(await rows('ID,pk\n1,a', { columns })).toEqual([{ id: '1', pk: 'a' }]);
    expect(await stop('n,key\n1,a', { columns })).toMatch(/--header-line 1.*--header-line 0/);
    expect(await rows('n,key\n1,a', { columns, headerLine: 1 })).toEqual([{ id: '1', pk: 'a' }]);
    expect(await cells('n,key\n1,a', { columns, headerLine: 0 })).toEqual(split('n,key\n1,a'));
  });

  test('too few or too many names stop', async () => {
    for (const columns of [
      ['id', 'pk'],
      ['id', 'pk', 'a', 'b'],
    ])
      expect(await stop('1;a;x\n2;b;y', { columns })).toMatch(/--columns names \d, but line 1 has 3 cells/);
  });
});

describe('stray quotes', () => {
  const stray = fc.record({
    width: fc.integer({ min: 1, max: 5 }),
    column: fc.nat(),
    lines: fc.integer({ min: 2, max: 6 }),
    before: fc.constantFrom(0, 1, 300),
    delimiter: fc.constantFrom(',', '\t', ';'),
  });

  test('never hide a row, for any number of lines or columns', async () => {
    const property = fc.asyncProperty(stray, async ({ width, column, lines, before, delimiter }) => {
      const table = Array.from({ length: before + lines + 1 }, (_, row) =>
        Array.from({ length: width }, (_, index) => (index === 1 ? `${row}` : 'some text')),
      );
      table[before][column % width] = '"Wait';
      table[before + lines - 1][column % width] = 'A 36"';
      const text = [[...'abcde'].slice(0, width), ...table].map((row) => row.join(delimiter)).join('\n');
      const reason = `lines ${before + 2} to ${before + lines + 1} .*--quote none`;
      if (before < 200) expect(await stop(text, GENERATED)).toMatch(new RegExp(reason));
      else expect((await rows(text, GENERATED))[before]).toMatch(new RegExp(reason));
      expect(await cells(text, { ...GENERATED, quote: 'none' })).toEqual(table);
      expect(await cells(text, { ...GENERATED, quote: 'double' })).toHaveLength(before + 2);
    });
    await fc.assert(property, { seed: 3, numRuns: 120 });
  });

  test.each([
    'id\tpk\ttext\n1\ta\t"Wait\n\n2\ta\tA 36"',
    'id\tpk\ttext\n1\ta\t"Wait\n2\ta\tx\n3\ta\n4\ta\tA 36"',
    'id\tpk\ttext\n1\ta\t"Wait, no\n2\ta\t yes, 36"',
    'id\tpk\t"text\n1\ta\tA 36"\n2\ta\tx',
    'id\tpk\ttext\n1\ta\t"Hello"\n2\ta\t12" disc',
    'id, pk, text\n1, a, "Wait\n2, a, A 36"',
    'id,pk,name,text\n1,a,"Lee, Jo","Wait\n2,a,Ng,x\n3,a,Bo,A 36"',
  ])('%j stops', async (text) => {
    expect(await stop(text)).toContain('--quote none');
  });

  test.each([
    ['n,text\n1,"two\nlines"', 'two\nlines'],
    ['n,text\n1,"Dear Bob\nthanks, Al"', 'Dear Bob\nthanks, Al'],
    ['n,text\n1,"colours\nred,green"', 'colours\nred,green'],
    ['n,text\n1,"a,b\n1,2\n3,4"', 'a,b\n1,2\n3,4'],
    ['n\ttext\n1\t"two\nlines"', 'two\nlines'],
    ['text\n"two\nlines"\n"Lee, Jo"', 'two\nlines'],
    ['"text"\n"two\nlines"', 'two\nlines'],
  ])('%j is a cell of several lines', async (text, cell) => {
    expect((await rows(text, GENERATED))[0].text).toBe(cell);
  });
});

describe('rows that are not data', () => {
  const DATA = split('1,a,Jo\n2,b,Al');

  test.each([
    'id,pk,name\n--,--,----\n1,a,Jo\n2,b,Al\n\n(2 rows affected)\n',
    'id|pk|name\n--+--+----\n1|a|Jo\n2|b|Al\n(2 rows)\n',
  ])("%j: a query tool's lines are rejected", async (text) => {
    expect(await cells(text)).toEqual([
      expect.stringMatching(/^2: .*dashes/),
      ...DATA,
      expect.stringMatching(/count of rows/),
    ]);
  });

  test('also in a file of one column', async () => {
    expect(await cells('n\n-\n7\n\n(1 row affected)', GENERATED)).toEqual([
      expect.stringContaining('dashes'),
      ['7'],
      expect.stringContaining('count of rows'),
    ]);
  });

  test('dashes for missing values are data', async () => {
    expect(await cells('name,town\n-,-\nJo,Oslo', GENERATED)).toEqual(split('-,-\nJo,Oslo'));
  });

  test.each([
    'item,n,price\na,1,0.1\nb,2,0.2\nTotal,3,0.3',
    'item,n,price\na,1,0.1\nTotal,1,0.1',
    'item,n,price\na,1,4\nb,2,6\nGrand Total,3,5\n,,\n',
    'item,n,price\na,1,0.33\nb,-2,0.33\nTOTAL:,,0.67',
    'item,n,price\na,1,"$1,000.50"\nb,2,($0.50)\nTotal,,"$1,000.00"',
    'item;n;price\na;1;1.000,5\nb;2;2,5\nSumme;;1.003,0',
    'item,n,price\na,1,2\nb,2,3\n,3,5',
  ])('%j ends in totals', async (text) => {
    const found = await rows(text, GENERATED);
    expect(found.pop()).toMatch(/totals of the rows above/);
    expect(found.map((row) => row.item)).toEqual(['a', 'b'].slice(0, found.length));
  });

  test.each([
    'firm,n\nShell,5\nBP,7\nTotal,13',
    'firm,n\nShell,0\nBP,0\nTotal,0',
    'firm,n\nShell,5\nBP,7\nEni,12',
    'firm,n\nShell,5\nBP,7\nTotal,12\nEni,1',
    'firm,n\nShell,5\n,5',
  ])('%j is all data', async (text) => {
    expect(await cells(text, GENERATED)).toEqual(split(text).slice(1));
  });

  test('totals are found in a long file, above notes, wherever reading resumed', async () => {
    const text = `id,pk,n,pad\n${`x,a,2,${'-'.repeat(20)}\n`.repeat(12_000)}Total,,24000,\n\nSource: sales\n`;
    const { records, outline } = await read(text, { name: 'a.csv' });
    expect(outline.filter((row) => row.startsWith('!'))).toEqual(['!12002', '!12004']);
    const resumed = await read(text, { name: 'a.csv', from: cursorAfter(records[11_999]) });
    expect(resumed.outline).toEqual(['!12002', '!12004']);
  });

  test('an ordinary file is read once', async () => {
    const source = sourceOf(`id,pk,n\n${'1,a,2\n'.repeat(50_000)}`, 'a.csv');
    expect((await read(source)).records).toHaveLength(50_000);
    expect(source.reads).toHaveLength(1);
  });

  test.each(Object.keys(EXPECTED).filter((name) => name.startsWith('levels')))(
    'the header rows of %s stop it, and the advice loads it',
    async (name) => {
      const advice = /--columns a,b,c and add --header-line (\d)/.exec(
        await stop(file(name), { generateId: true }),
      );
      const columns = ['pk', 'a', 'b', 'c', 'd'].slice(0, EXPECTED[name][0].length);
      const mapping = { generateId: true, columns, headerLine: Number(advice[1]) };
      expect(await cells(file(name), mapping)).toEqual(EXPECTED[name]);
    },
  );

  test.each([
    'time,heat\ns,K\n1,2\n2,3',
    'name,height\n,cm\nJo,170',
    'name,Sales,,Costs\n,Q1,Q2,Q1\nJo,1,2,3',
  ])('%j has a second header row', async (text) => {
    expect(await stop(text, GENERATED)).toContain('Lines 1 to 2');
    expect(await cells(text, { ...GENERATED, headerLine: 1 })).toHaveLength(split(text).length - 1);
  });
});

describe('every line is accounted for', () => {
  test('by kind, with the names that were used', async () => {
    const text = 'sep=;\nOrders;;\n# by hand\n;;\nID;pk;\n1;a\n\n2;b\n;;\n\n';
    expect((await read(text, { name: 'a.csv' })).end).toMatchObject({
      ignoredLines: { separator: 1, title: 1, comment: 1, blank: 4 },
      columns: ['id', 'pk'],
    });
    const replaced = await read('x,y\n1,a', {
      name: 'a.csv',
      mapping: { columns: ['id', 'pk'], headerLine: 1 },
    });
    expect(replaced.end).toMatchObject({ ignoredLines: { header: 1 }, columns: ['id', 'pk'] });
    expect((await read('\n;;\n', { name: 'a.csv' })).end.ignoredLines).toEqual({ blank: 2 });
  });

  test('however reading resumes', async () => {
    const lines = (...choices) => fc.array(fc.constantFrom(...choices), { maxLength: 6 });
    const ends = fc.constantFrom('\n', '\r\n', '\r');
    const property = fc.asyncProperty(
      lines('', 'Orders', '# note'),
      lines('', ',,', '1,a,x', '2,b,y', 'bad'),
      ends,
      async (above, below, end) => {
        const text = [...above, 'id,pk,name', '0,a,x', ...below].join(end) + end;
        const whole = await read(text, { name: 'a.csv' });
        const ignored = Object.values(whole.end.ignoredLines ?? {}).reduce((sum, count) => sum + count, 0);
        expect(whole.records.length + ignored).toBe(above.length + below.length + 1);
        for (const from of [...whole.records.map(cursorAfter), whole.end])
          expect((await read(text, { name: 'a.csv', from })).end).toEqual(whole.end);
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 100 });
  });

  test('the list of names is bounded', async () => {
    const names = Array.from({ length: 500 }, (_, index) => `${'n'.repeat(100)}${index}`);
    const { end } = await read(names.join(), { name: 'a.csv', mapping: GENERATED });
    expect(end.columns.at(-1)).toBe('… 450 more');
    expect(JSON.stringify(end).length).toBeLessThan(4000);
  });
});

describe('other formats', () => {
  test.each(
    Object.entries({
      ...{
        tar: 'tar',
        zip: 'ZIP',
        xz: 'xz',
        lzma: 'LZMA',
        bzip2: 'bzip2',
        lz4: 'LZ4',
        arrow: 'Arrow',
        orc: 'ORC',
      },
      ...{ gzip: 'gzip', encrypted: 'encrypted Parquet' },
    }),
  )('%s is named, under any name', async (kind, word) => {
    for (const name of ['a', 'a.tar.gz', 'a.csv', 'a.jsonl', 'a.parquet']) {
      // Under a Parquet name, the outer compression is what is wrong.
      const cause = kind === 'tar' && name === 'a.parquet' ? 'gzip' : word;
      expect(await stop(file(`${kind}.bin`), GENERATED, name)).toContain(cause);
    }
  });

  test('so are encrypted columns, and XML', async () => {
    for (const name of ['a', 'a.parquet'])
      expect(await stop(file('encrypted-columns.bin'), {}, name)).toContain('encrypted Parquet');
    expect(await stop('<?xml version="1.0"?>\n<a>\n</a>', GENERATED, 'a')).toContain('XML');
  });

  test('JSON Lines is not read as CSV', async () => {
    expect(await stop('{"n":1,"m":2}\n{"n":3,"m":4}', GENERATED)).toContain('--format jsonl');
  });

  test.each(['PARENT', 'PK', 'ORC', 'BZh', 'Obj'])('a header may start with %s', async (name) => {
    expect(await rows(`${name}_no,n\nx\0y,1`, GENERATED, 'a')).toEqual([{ [`${name}_no`]: 'x\0y', n: '1' }]);
  });

  test('a NUL stays in its cell', async () => {
    expect(await cells('id,pk,name\n1,a,J\0o\n2,b,\0')).toEqual(split('1,a,J\0o\n2,b,\0'));
    expect(await cells('1,a,\0', { columns: ['id', 'pk', 'name'] })).toEqual([['1', 'a', '\0']]);
  });
});

describe('reasons', () => {
  test('that of an oversized Parquet row gives its size', async () => {
    const text = (name, bytes) => ({ name, data: ['x'.repeat(bytes)], type: 'STRING' });
    for (const columnData of [[text('a', 10e6)], [text('a', 5e6), text('b', 5e6)]]) {
      const content = Buffer.from(parquetWriteBuffer({ columnData, statistics: false }));
      expect(await rows(content, {}, 'a.parquet')).toEqual([expect.stringMatching(/takes 10(\.0)? MB/)]);
    }
  });

  test('none shows a value where fields are dropped', async () => {
    const mapping = { types: [['ssn', 'number']], drop: ['ssn'] };
    expect(await rows('id,pk,ssn\n1,a,078-05-1120', mapping)).toEqual([
      '2: Column "ssn" holds a value, which is not a number.',
    ]);
  });
});

describe('generated ids', () => {
  const ids = (documents) => documents.filter((text) => text[0] !== '!').map((text) => JSON.parse(text).id);
  const again = async ({ name, text }, mapping) => read(text ?? file(name), { name, mapping });

  test.each(FORMAT_1.map((entry) => [entry.name, entry]))(
    'a job of format 1 reads %s as it did',
    async (_, entry) => {
      const { outline, error } = await again(entry, { ...entry.mapping, pinned: { format: 1 } });
      expect([outline, error?.reason]).toEqual([entry.documents, entry.failure]);
    },
  );

  const unchanged = ({ name, mapping, failure }) =>
    /parquet|excel|prices|key/.test(name) && name !== 'int128.parquet' && !mapping.types && !failure;
  test.each(FORMAT_1.filter(unchanged).map((entry) => [entry.name, entry]))(
    'a new job gives %s the same ones',
    async (_, entry) => {
      expect(ids((await again(entry, entry.mapping)).outline)).toEqual(ids(entry.documents));
    },
  );

  test.each([
    {
      types: [
        ['Price', 'number'],
        ['Tags', 'json'],
      ],
    },
    { types: [['price', 'number']], decimal: ',' },
    { rename: [['price', 'cost']], drop: ['tags'] },
  ])('%j does not change them', async (mapping) => {
    const entry = FORMAT_1.find(({ name }) => name === 'prices.csv');
    expect(ids((await again(entry, { ...entry.mapping, ...mapping })).outline)).toEqual(ids(entry.documents));
  });

  test('nor do the names in --columns', async () => {
    const entry = { name: 'a.csv', text: '1,a\n2,b' };
    const [one, other] = await Promise.all(
      ['n', 'm'].map((name) => again(entry, { generateId: true, columns: [name, 'pk'] })),
    );
    expect(ids(one.outline)).toHaveLength(2);
    expect(ids(other.outline)).toEqual(ids(one.outline));
  });

  test('a rejected row imports again with the same flags', async () => {
    const mapping = { generateId: true, types: [['price', 'number']], decimal: ',' };
    const { records } = await read('pk;price\na;1,5\nb;1.000,5\nTotal;1.002,0', { name: 'a.csv', mapping });
    expect(records[2].problem).toContain('totals');
    const { outline } = await read(records[2].raw, { name: 'rejects.jsonl', mapping });
    expect(JSON.parse(outline[0])).toMatchObject({ pk: 'Total', price: 1002 });
  });
});

describe('in the container', () => {
  let world, pipeline;
  let count = 0;
  beforeAll(async () => {
    world = await World.start({ cosmos: { throttle: false, partitions: 2 } });
    pipeline = new Pipeline(world, 'import');
  });
  afterAll(() => pipeline.close());

  /** Loads one file, into a container of its own. */
  function loader(name, content) {
    const container = `table${++count}`;
    world.write(`${container}/${name}`, content);
    return async (mapping = {}) => {
      const { job } = await pipeline.load(container, { container, mapping });
      const stored = world.stored(container).map((text) => JSON.parse(text));
      return { stored, rejected: (await pipeline.rejects(job)).map(({ line }) => line) };
    };
  }

  test.each([
    [
      'a.csv',
      '501,north\n502,south',
      /--columns/,
      { columns: ['id', 'pk'] },
      [
        { id: '501', pk: 'north' },
        { id: '502', pk: 'south' },
      ],
    ],
    [
      'a.tsv',
      'id\tpk\n1\t"Wait\n2\tA 36"',
      /--quote none/,
      { quote: 'none' },
      [
        { id: '1', pk: '"Wait' },
        { id: '2', pk: 'A 36"' },
      ],
    ],
    [
      'a.csv',
      'id,pk,v\n,,sum\nr,a,3',
      /--header-line 2/,
      { columns: ['id', 'pk', 'sum'], headerLine: 2 },
      [{ id: 'r', pk: 'a', sum: '3' }],
    ],
    ['a.tar.gz', file('tar.bin'), /tar archive/, undefined, undefined],
  ])(
    '%s stops before any write (case %#), and its flag loads it',
    async (name, content, cause, flags, stored) => {
      const load = loader(name, content);
      const requests = world.cosmos.record();
      await expect(load()).rejects.toThrow(cause);
      expect(requests.filter(({ kind }) => kind === 'batch')).toEqual([]);
      if (flags) expect(await load(flags)).toEqual({ stored, rejected: [] });
    },
  );

  test('a report gives its data alone', async () => {
    const load = loader('a.csv', 'id,pk,n\n--,--,-\na,x\0,1\nb,y,2\nTotal,,3\n\n(3 rows affected)\n');
    expect(await load()).toEqual({
      stored: [
        { id: 'a', pk: 'x\0', n: '1' },
        { id: 'b', pk: 'y', n: '2' },
      ],
      rejected: [2, 5, 7],
    });
  });

  test.each(['pandas-durations.parquet', 'infinite.parquet', 'polars.parquet'])('%s', async (name) => {
    const { stored } = await loader(name, file(name))();
    expect(stored).toHaveLength(EXPECTED[name].length);
    expect(stored).toEqual(expect.arrayContaining(EXPECTED[name]));
  });

  test('128-bit integers can be kept as text', async () => {
    const load = loader('a.parquet', file('int128.parquet'));
    expect((await load({ largeNumbers: 'text' })).stored).toEqual(EXPECTED['int128.parquet']);
  });

  test('loading again with --types doubles nothing', async () => {
    const load = loader('a.csv', 'pk,price\na,1.50\n');
    const [{ id }] = (await load({ generateId: true })).stored;
    expect((await load({ generateId: true, types: [['price', 'number']] })).stored).toEqual([
      { id, pk: 'a', price: 1.5 },
    ]);
  });
});
