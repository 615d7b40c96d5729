import { UsageError } from '#runtime';
import { checkMapping } from '#mapping';
import { inspect, mapOne, optionsOf, read, sourceOf } from './reading.fixture.js';
import { generatedKey, idGenerator } from '#mapping';

describe('documents', () => {
  it.each([
    ['{"id":0,"pk":1}', {}, '{"id":"0","pk":1}'],
    [
      '{"id":9007199254740993,"pk":1.0,"a":1E2,"b":"\\u00e9"}',
      {},
      '{"id":"9007199254740993","pk":1.0,"a":1E2,"b":"\\u00e9"}',
    ],
    ['{"\\u0069d":7,"p\\u006b":1}', {}, '{"\\u0069d":"7","p\\u006b":1}'],
    [
      '{"_rid":1,"id":"a","_self":1,"pk":1,"_owner":{"_ts":1},"_etag":1,"_attachments":1,"_ts":1}',
      {},
      '{"id":"a","pk":1,"_owner":{"_ts":1}}',
    ],
    [
      '{"a":{"b":"x\\"y"},"id":[]}',
      { idField: 'a.b', pkField: ['/a/b'] },
      '{"a":{"b":"x\\"y"},"id":"x\\"y","pk":"x\\"y"}',
    ],
    ['{"a.b":1,"pk":1}', { idField: '/a.b', drop: ['/a.b'] }, '{"pk":1,"id":"1"}'],
    [
      '{"t":"é","n":1.50}',
      { idTemplate: '{t}:{n}', pkTemplate: ['{{{t}}}'] },
      '{"t":"é","n":1.50,"id":"é:1.50","pk":"{é}"}',
    ],
    [
      '{"id":1,"pk":2}',
      {
        rename: [
          ['id', 'pk'],
          ['pk', 'id'],
        ],
      },
      '{"id":"2","pk":1}',
    ],
    [
      '{"a":1,"pk":2}',
      { rename: [['a', 'b']], idField: 'b', types: [['b', 'string']] },
      '{"pk":2,"b":"1","id":"1"}',
    ],
    ['{"id":"a","a":1,"pk":2}', { rename: [['a', 'pk']], drop: ['pk'] }, '{"id":"a","pk":1}'],
    ['{"id":"a","pk":9007199254740993}', { types: [['pk', 'string']] }, '{"id":"a","pk":"9007199254740993"}'],
    [
      '{"id":"a","pk":"007.50","b":"TRUE","j":{"k":"[1]"},"e":"","n":1.0}',
      {
        types: [
          ['pk', 'number'],
          ['b', 'boolean'],
          ['j.k', 'json'],
          ['e', 'number'],
          ['n', 'number'],
        ],
      },
      '{"id":"a","pk":7.50,"b":true,"j":{"k":[1]},"e":null,"n":1.0}',
    ],
  ])('maps %s with %j', async (record, mapping, expected) => {
    expect(await mapOne(record, mapping)).toBe(expected);
  });

  it.each([
    ['{"pk":1}', {}, /^The record has no id\. (?!.*--generate-id)/],
    ['{"id":"","pk":1}', {}, /empty/],
    ['{"id":{},"pk":1}', {}, /an object/],
    ['{"id":null,"pk":1}', {}, /is null/],
    [`{"id":"${'é'.repeat(512)}","pk":1}`, {}, /1023 bytes/],
    ...['/', '\\\\', '#', '\\u002f'].map((text) => [`{"id":"a${text}","pk":1}`, {}, /does not allow/]),
    ['{"id":"\\ud800","pk":1}', {}, /surrogate/],
    ['{"id":"a","pk":"\\udc00"}', {}, /surrogate/],
    ['{"id":"a","i\\u0064":"b","pk":1}', {}, /'id' twice/],
    ['{"id":"a","pk":1,"pk":2}', {}, /'pk' twice/],
    ['{"id":"a"}', {}, /\/pk is missing/],
    ['{"id":"a","pk":[1]}', {}, /\/pk is an array/],
    [`{"id":"a","pk":"${'x'.repeat(2049)}"}`, {}, /2048 bytes/],
    ...['9007199254740993', '1e999', '1e-999', '0.12345678901234567891'].map((key) => [
      `{"id":"a","pk":${key}}`,
      {},
      /--types pk:string/,
    ]),
    ['{"a":null,"pk":1}', { idTemplate: 'x{a}' }, /'a' is null/],
    ['{"id":"a","pk":1,"n":"x"}', { types: [['n', 'number']] }, /'n' holds "x"/],
    ['{"id":"a","pk":1,"n":"1,\\"id\\":2"}', { types: [['n', 'json']] }, /'n' holds/],
    ['{"id":"a","pk":1,"a":2}', { rename: [['a', 'pk']] }, /overwrite 'pk'/],
    ['{"id":"a","pk":1,"a":2}', { rename: [['a', 'pk.x']] }, /not an object/],
  ])('rejects case %#', async (record, mapping, problem) => {
    expect(await mapOne(record, mapping)).toMatch(problem);
  });

  it('keeps null, "", 0 and false apart, and reads nested levels', async () => {
    const keys = [null, '', 0, false];
    const text = keys.map((key) => JSON.stringify({ id: 5, org: key, depot: { code: 'é\n' } })).join('\n');
    const { records } = await read(text, { keys: ['/org', '/depot/code', '/id'] });
    expect(records.map(({ key }) => key)).toEqual(keys.map((key) => [key, 'é\n', '5']));
  });

  it('holds a version 1 key to 101 bytes', async () => {
    const record = (length: number) => `{"id":"a","pk":"${'x'.repeat(length)}"}`;
    expect(await mapOne(record(101), {}, { version: 1 })).toBe(record(101));
    expect(await mapOne(record(102), {}, { version: 1 })).toMatch(/101 bytes/);
  });

  it.each([
    {},
    { idField: 'a' },
    { idField: 'a', pkField: ['a'] },
    { idTemplate: '{a}!' },
    { generateId: true, generatePk: true },
    { generateId: true, pkField: ['id'] },
  ])('uses the id as the key /id with %j', async (mapping) => {
    const [{ id, key, body }] = (await read('{"id":1,"a":2}', { keys: ['/id'], mapping })).records;
    expect([key, JSON.parse(body)]).toEqual([[id], { id, a: 2 }]);
  });

  it('counts the numbers in the document that a double cannot hold', async () => {
    const safe =
      '9007199254740992,0.30000000000000004,1e21,1.5e-7,1.000000000000000000000,100000000000000000000';
    const unsafe = '9007199254740993,1e400,1e-400,0.1234567890123456789';
    const { records } = await read(`{"id":9007199254740993,"pk":1,"a":[${safe},${unsafe}]}`, {
      mapping: { largeNumbers: 'round' },
    });
    expect(records[0].unsafeNumbers).toBe(4);
  });

  it('adds the fields of Hive folders', async () => {
    const name = 'x/year=2026/month=01/zip=007/pk=a%2Fb/gap=__HIVE_DEFAULT_PARTITION__/own=1/f=1.json';
    const text = await mapOne('{"id":"a","own":"mine"}', { types: [['zip', 'string']] }, { name });
    expect(JSON.parse(text)).toEqual({
      id: 'a',
      own: 'mine',
      year: 2026,
      month: 1,
      zip: '007',
      pk: 'a/b',
      gap: null,
    });
  });

  it('unwraps extended JSON only with --format mongo', async () => {
    const record =
      '{"_id":{"$oid":"65a1"},"pk":{"$numberInt":"7"},"at":{"$date":{"$numberLong":"-1000"}},"on":{ "$date": "2026-01-01T00:00:00Z" },' +
      '"n":[{"$numberLong":"9007199254740993"},{"$numberDouble":"NaN"}],"s":"{\\"$oid\\":\\"x\\"}","t":{"$timestamp":{"t":1,"i":2}},' +
      '"u":{"$binary":{"base64":"AAECAwQFBgcICQoLDA0ODw==","subType":"04"}}}';
    expect(await mapOne(record, { format: 'mongo' })).toBe(
      '{"_id":"65a1","pk":7,"at":"1969-12-31T23:59:59.000Z","on":"2026-01-01T00:00:00Z",' +
        '"n":[9007199254740993,"NaN"],"s":"{\\"$oid\\":\\"x\\"}","t":{"$timestamp":{"t":1,"i":2}},' +
        '"u":"00010203-0405-0607-0809-0a0b0c0d0e0f","id":"65a1"}',
    );
    const renamed = await mapOne('{"_id":1,"id":2,"pk":3}', { format: 'mongo', rename: [['id', 'old']] });
    expect(renamed).toBe('{"_id":1,"pk":3,"old":2,"id":"1"}');
    const plain = '{"id":"a","pk":1,"at":{"$date":0}}';
    expect(await mapOne(plain)).toBe(plain);
  });
});

describe('generated ids', () => {
  it('never change, since they are stored', () => {
    const generate = idGenerator('az://account/container/é.json');
    expect(generate(0, Buffer.from('{}'))).toBe('6010d3a9-9331-8444-8737-df8e01d8563c');
    expect(generate(2 ** 40 + 5, Buffer.from('{"a":1}'))).toBe('6443197a-37a9-8e54-b817-2bc93f7cad8d');
    expect(generatedKey('é')).toBe('4a99557e-4033-8353-9de2-eb65472017ca');
  });

  it('differ by path, offset and bytes, but not by the rest of the mapping', async () => {
    const ids = async (text: string, name: string, more = {}) =>
      (await read(text, { name, mapping: { generateId: true, generatePk: true, ...more } })).records.map(
        ({ id }) => id,
      );
    const first = await ids('{"a":1}\n{"a":1}', 'a');
    expect(new Set([...first, ...(await ids('{"a":1}', 'b')), ...(await ids('{"a":2}', 'a'))]).size).toBe(4);
    expect(await ids('{"a":1}\n{"a":1}', 'a', { rename: [['a', 'b']] })).toEqual(first);
  });
});

describe('checks before any work', () => {
  it.each([
    [{ idField: 'a', generateId: true }, /--id-field and --generate-id/],
    [{ pkField: ['a'], pkTemplate: ['{a}'] }, /--pk-field and --pk-template/],
    [{ pkField: ['a', 'b'] }, /--pk-field needs one value for each level/],
    [{ idField: 'a..b' }, /--id-field/],
    [{ idTemplate: '{a' }, /--id-template has an unmatched/],
    [{ idTemplate: 'a' }, /--id-template names no field/],
    [{ idTemplate: '{a}/{b}' }, /--id-template holds/],
    [{ pkTemplate: ['{}'] }, /--pk-template/],
    [{ drop: ['pk'] }, /--drop pk would remove the partition key/],
    [{ rename: [['id', 'a']] }, /--rename id would leave/],
    [
      {
        rename: [
          ['a', 'c'],
          ['b', 'c'],
        ],
      },
      /--rename names both/,
    ],
    [{ rename: [['a', 'b']], drop: ['a'] }, /--drop and --rename/],
    [
      {
        types: [
          ['a', 'json'],
          ['/a', 'string'],
        ],
      },
      /--types names both/,
    ],
    [{ encoding: 'klingon' }, /--encoding/],
  ])('refuses %j', (mapping, message) => {
    const run = () => checkMapping(mapping, optionsOf({}).partitionKey);
    expect(run).toThrow(UsageError);
    expect(run).toThrow(message);
  });

  it('refuses a key /id that differs from the id', () => {
    expect(() => checkMapping({ pkField: ['a'] }, optionsOf({ keys: ['/id'] }).partitionKey)).toThrow(
      /the id itself/,
    );
  });

  it('takes a dot in CSV as part of the name, except inside a column of JSON', async () => {
    const source = sourceOf('user.id,site.n,j\n1,2,"{""k"":3}"\n', 'a.csv');
    const mapping = {
      idField: 'user.id',
      pkField: ['j.k'],
      types: [
        ['site.n', 'number'],
        ['j', 'json'],
      ],
      rename: [['site.n', 'site.n']],
    };
    await inspect([source], { mapping });
    const { outline } = await read(source, { mapping });
    expect(JSON.parse(outline[0])).toEqual({ 'user.id': '1', j: { k: 3 }, site: { n: 2 }, id: '1', pk: 3 });
  });

  it('lists the fields that are there when one is misspelt', async () => {
    const sources = [sourceOf('[{"sku":1},'), sourceOf('{"site":{"code":1},"a.b":1}', 'year=1/a.json')];
    const check = (mapping) => inspect(sources, { mapping });
    await expect(check({ idField: 'skew' })).rejects.toThrow(
      /--id-field names 'skew'.*sku, year, site, \/a.b, site.code/,
    );
    await expect(check({ idTemplate: '{sku}{site.code}', pkField: ['year'] })).resolves.toBeDefined();
    expect(sources.map(({ open }) => open)).toEqual([0, 0]);
  });
});
