import { withFolderFields } from '#mapping';
import { inspect, read, sourceOf } from '../reading.fixture.js';

const RECORD = '{"id":"a","pk":1}';
const inFolders = (...folders) => folders.map((folder) => sourceOf(RECORD, `${folder}/a.json`));
const valuesOf = ({ sample }, column) => sample.map(({ body }) => JSON.parse(body)[column]);

describe('a folder column', () => {
  it.each([
    ['zip', ['731', '00731'], ['731', '00731']],
    ['zip', ['731', '-2.5', '__HIVE_DEFAULT_PARTITION__'], [731, -2.5, null]],
    ['version', ['1.1', '1.10'], ['1.1', '1.10']],
    ['store', ['7', 'web'], ['7', 'web']],
    ['account', ['1', '9007199254740993'], ['1', '9007199254740993']],
    ['offset', ['0', '-0'], ['0', '-0']],
    ['month', ['01', '12'], [1, 12]],
    ['order_day', ['09', '10'], [9, 10]],
    ['holiday', ['09', '10'], ['09', '10']],
  ])('%s with %j has one type', async (column, texts, values) => {
    expect(valuesOf(await inspect(inFolders(...texts.map((text) => `${column}=${text}`))), column)).toEqual(
      values,
    );
  });

  it('keeps its pinned type in later scans, and stops for a value that does not fit', async () => {
    const later = (first, ...folders) =>
      inspect(inFolders(first)).then(({ pinned }) => inspect(inFolders(...folders), {}, { pinned }));
    expect(valuesOf(await later('zip=007', 'zip=731'), 'zip')).toEqual(['731']);
    expect((await later('zip=731', 'shop=1')).pinned.folders).toEqual([
      ['zip', 'number'],
      ['shop', 'number'],
    ]);
    await expect(later('zip=731', 'zip=731', 'zip=00731')).rejects.toThrow(/zip=00731.*--types zip:string/);
  });

  it('takes the type that --types gives', async () => {
    const typed = (type) => inspect(inFolders('zip=1', 'zip=007'), { mapping: { types: [['zip', type]] } });
    expect(valuesOf(await typed('number'), 'zip')).toEqual([1, 7]);
    expect(valuesOf(await typed('string'), 'zip')).toEqual(['1', '007']);
  });

  it('goes with a rejected record, so that it can be imported from anywhere', () => {
    const [{ file }] = inFolders('zip=731/own=1');
    const original = (text) =>
      String(withFolderFields(Buffer.from(text), file, { pinned: { folders: [['zip', 'string']] } }));
    expect(original('{"own":NaN}')).toBe('{"own":NaN,"zip":"731"}');
    expect(original('{"own":')).toBe('{"own":');
  });
});

describe('the sample', () => {
  const many = (count) =>
    Array.from({ length: count }, (_, n) => sourceOf(`{"id":"${n}","pk":1}`, `${n}.json`));
  const opened = (sources) => sources.filter(({ reads }) => reads.length > 0).map(({ file }) => file.name);

  it('is a few files from all over a long listing, and leaves none open', async () => {
    const sources = many(5000);
    await inspect(sources);
    expect(opened(sources).length).toBeLessThanOrEqual(20);
    expect(opened(sources)).toEqual(expect.arrayContaining(['0.json', '2272.json', '4999.json']));
    expect(sources.filter(({ open }) => open > 0)).toEqual([]);
  });

  it('is taken from the fresh files only', async () => {
    const sources = many(3);
    await inspect(sources, {}, { fresh: [sources[1].file] });
    expect(opened(sources)).toEqual(['1.json']);
  });

  it('passes over a damaged file', async () => {
    expect((await inspect([sourceOf('[{"id":'), sourceOf(RECORD)])).sample).toHaveLength(1);
  });

  it.each([
    ['60', true],
    ['-1', false],
  ])('shows whether a ttl of %s asks to expire', async (ttl, hasTtl) => {
    expect(await inspect([sourceOf(`${RECORD}\n{"id":"b","pk":1,"ttl":${ttl}}`)])).toMatchObject({ hasTtl });
  });
});

describe('fields that no record has', () => {
  const check = (text, reading, rest) => inspect([sourceOf(text)], reading, rest);

  it('stop the load, with the fields that are there', async () => {
    await expect(check('{"id":"a","customerId":1}', { keys: ['/customerid'] })).rejects.toThrow(
      /key \/customerid is missing.*--pk-field.*--generate-pk.*--allow-missing-key.*fields are: id, customerId/,
    );
    await expect(check('{"sku":1}')).rejects.toThrow(/--id-field.*--generate-id.*key \/pk is missing/);
  });

  it('lead to no flag that would replace a level of the key that records have', async () => {
    await expect(check(RECORD, { keys: ['/pk', '/site'] })).rejects.toThrow(
      /^(?!.*--generate-pk)The partition key \/site is/,
    );
  });

  it.each([
    ['one record has them', `{"id":"b"}\n{"pk":1}\n${RECORD}`, {}],
    ['each is in some record', '{"id":"b"}\n{"pk":1}', {}],
    ['a rename gives them', '{"id":"b"}\n{"k":1}', { rename: [['k', 'pk']] }],
    ['--allow-missing-key is given', '{"id":"b"}', { allowMissingKey: true }],
  ])('are not blamed where %s', async (_title, text, mapping) => {
    await expect(check(text, { mapping })).resolves.toBeDefined();
  });

  it('do not stop a job whose earlier files had them', async () => {
    const mapping = { drop: ['notes'] };
    const { pinned } = await check('{"id":"a","pk":1,"notes":1}', { mapping });
    expect((await check(RECORD, { mapping }, { pinned })).sample).toHaveLength(1);
    const empty = await inspect([], { mapping });
    await expect(check(RECORD, { mapping }, { pinned: empty.pinned })).rejects.toThrow(
      "--drop names 'notes'",
    );
  });
});

describe('MongoDB', () => {
  it.each([{}, { idField: '_id' }, { idTemplate: 'x{_id}' }])(
    'without its format, %j names the flag',
    async (mapping) => {
      const text = '{"_id":{"$oid":"65a1"},"pk":1}';
      await expect(inspect([sourceOf(text)], { mapping })).rejects.toThrow('--format mongo');
      expect(
        (await inspect([sourceOf(text)], { mapping: { ...mapping, format: 'mongo' } })).sample[0].id,
      ).toMatch(/65a1/);
    },
  );

  it.each([
    '{ "_id" : ObjectId("65a1"), "pk" : 1 }\n{ "_id" : ObjectId("65a2"), "pk" : 1 }\n',
    '{\n\t"pk" : 1,\n\t"at" : ISODate("2026-01-01")\n}\n',
    "[\n  {\n    _id: ObjectId('65a1'),\n    pk: 1\n  }\n]\n",
  ])('shell syntax names mongoexport: %j', async (text) => {
    await expect(inspect([sourceOf(text)], { mapping: { format: 'mongo' } })).rejects.toThrow(
      /shell.*mongoexport/,
    );
  });
});

it('under --drop, no reason quotes a record', async () => {
  const text = [
    RECORD,
    '{"id":"a","pk":1,"ssn":"Z9"}',
    '{"id":"a","pk":1,"ssn":Z9}',
    '{"id":"a","pk":1,"Z9":1e999}',
  ].join('\n');
  const reasons = async (drop) =>
    (await read(text, { mapping: { types: [['ssn', 'number']], drop } })).records
      .slice(1)
      .map(({ problem }) => problem.includes('Z'));
  expect(await reasons([])).toEqual([true, true, true]);
  expect(await reasons(['ssn'])).toEqual([false, false, false]);
});
