import { Pipeline } from './support/pipeline.fixture.js';
import { jsonLines, texts } from './support/records.fixture.js';
import { World } from './support/world.js';

let pipeline, world;
let loads = 0;

beforeAll(async () => {
  world = await World.start({ cosmos: { throttle: false, partitions: 8 } });
  pipeline = new Pipeline(world, 'import');
});
afterAll(() => pipeline.close());

/** Loads the files into a new container, and gives what it holds and why records were rejected. */
async function load(files, { below = '', ...request } = {}) {
  const container = `c${loads++}`;
  for (const [name, text] of Object.entries(files)) world.write(`${container}/${name}`, text);
  const { job, state } = await pipeline.load(container + below, { container, ...request });
  expect(state).toBe('completed');
  return {
    stored: world.stored(container),
    rejects: (await pipeline.rejects(job)).map(({ reason }) => reason),
  };
}

const stores = (...stored) => ({ stored, rejects: [] });

test.each([
  ['wrapped records', '{"value":[{"id":"a","pk":1},{"id":"b","pk":1}]}', /--records-at value/],
  ['a key that no record has', '{"id":"a","PK":1}', /\/pk is missing.*fields are: id, PK/],
  ['a mongoexport file', '{"_id":{"$oid":"65a1"},"pk":1}', /--format mongo/],
  ['long numbers in every record', '{"id":"a","pk":1,"n":12345678901234567890123}', /--types n:string/],
])('%s stop the load before the container is made', async (_title, text, message) => {
  const requests = world.cosmos.record();
  await expect(load({ 'a.json': text })).rejects.toThrow(message);
  expect(requests.filter(({ method, path }) => method === 'POST' && /(dbs|colls)$/.test(path))).toEqual([]);
});

test('--records-at stores the records of pages, and of an object keyed by id', async () => {
  const both = stores('{"id":"a","pk":1}', '{"id":"b","pk":2}');
  const pages = '{"data":{"items":[{"id":"a","pk":1}]}}\n{"data":{"items":[{"id":"b","pk":2}]}}';
  expect(await load({ 'a.jsonl': pages }, { mapping: { recordsAt: 'data.items' } })).toEqual(both);
  expect(await load({ 'a.json': '{"a":{"pk":1},"b":{"pk":2}}' }, { mapping: { recordsAt: '*' } })).toEqual(
    both,
  );
});

test('zip=00731 and zip=731 stay apart', async () => {
  const { stored } = await load(
    { 'zip=00731/a.json': '{"id":"a"}', 'zip=731/a.json': '{"id":"a"}' },
    { partitionKey: ['/zip'] },
  );
  expect(stored.map((text) => JSON.parse(text).zip)).toEqual(['00731', '731']);
});

test.each(['', '/day1/region=eu', '/day1/region=e*', '/day1/region=eu/a.json'])(
  'the source "%s" gives the folder\'s field',
  async (below) => {
    expect(await load({ 'day1/region=eu/a.json': '{"id":"a","pk":1}' }, { below })).toEqual(
      stores('{"id":"a","pk":1,"region":"eu"}'),
    );
  },
);

test('the advice for a record without its key stores it, and changes no other', async () => {
  const records = [{ id: 'a', pk: 'x' }, { id: 'a', pk: null }, { id: 'a' }];
  const files = { 'a.jsonl': jsonLines(records) };
  expect(await load(files)).toEqual({
    stored: texts(records.slice(0, 2)),
    rejects: [expect.stringMatching(/^(?!.*--(generate-pk|pk-field)).*--allow-missing-key/)],
  });
  const mapping = { allowMissingKey: true };
  expect(await load(files, { mapping })).toEqual(stores(...texts(records)));
  expect(await load(files, { mapping, partitionKey: ['/id', '/pk', '/site/code'] })).toEqual(
    stores(...texts(records)),
  );
});

test('--pk-field with --allow-missing-key leaves a record without that field as it is', async () => {
  const files = { 'a.jsonl': '{"id":"a","k":1}\n{"id":"b","pk":2}\n{"id":"c"}' };
  expect(await load(files, { mapping: { pkField: ['k'], allowMissingKey: true } })).toEqual(
    stores('{"id":"a","k":1,"pk":1}', '{"id":"b","pk":2}', '{"id":"c"}'),
  );
});

test('a number that would be rounded is rejected, and each flag that the reason names stores it', async () => {
  const record = (id, value) => `{"id":"${id}","pk":1,"n":${value}}`;
  const exact = record('a', '[9223372036854775807,0.10000000000000000555]');
  const long = '123456789012345.678901234567891';
  const files = { 'a.jsonl': [exact, record('b', long), record('c', `[1,${long}]`)].join('\n') };
  expect(await load(files)).toEqual({
    stored: [exact],
    rejects: [
      expect.stringMatching(/^'n' .*--types n:string or --large-numbers text.*--large-numbers round/),
      expect.stringMatching(/^(?!.*--types).*--large-numbers text/),
    ],
  });
  expect(await load(files, { mapping: { largeNumbers: 'text' } })).toEqual(
    stores(exact, record('b', `"${long}"`), record('c', `[1,"${long}"]`)),
  );
  expect(await load(files, { mapping: { largeNumbers: 'round' } })).toEqual(
    stores(...files['a.jsonl'].split('\n')),
  );
  expect((await load(files, { mapping: { types: [['n', 'string']] } })).stored).toContain(
    record('b', `"${long}"`),
  );
});

test('the same holds for a CSV column that is typed as a number', async () => {
  const files = { 'a.csv': 'id,pk,n\na,x,1\nb,x,12345678901234567890123\n' };
  expect(await load(files, { mapping: { types: [['n', 'number']] } })).toEqual({
    stored: ['{"id":"a","pk":"x","n":1}'],
    rejects: [expect.stringContaining('--types n:string')],
  });
});

test('an id with ? and the key -0 are stored', async () => {
  expect(
    await load({ 'a.jsonl': '{"id":"a?","pk":-0}\n{"id":"b","pk":-0.0,"n":-0.0}\n{"id":"c","pk":1}' }),
  ).toEqual(stores('{"id":"a?","pk":0}', '{"id":"b","pk":0,"n":-0.0}', '{"id":"c","pk":1}'));
});

test('bare NaN and Infinity become the text that Parquet gives', async () => {
  const record = '{"id":"a","pk":NaN,"v":[Infinity, -Infinity],"s":"NaN, NaN"}';
  const document = '{"id":"a","pk":"NaN","v":["Infinity", "-Infinity"],"s":"NaN, NaN"}';
  expect(await load({ 'a.jsonl': record })).toEqual(stores(document));
  expect(await load({ 'a.json': `[${record}]` })).toEqual(stores(document));
});

test('the reason for a record over 2 MB gives its size', async () => {
  const { rejects } = await load({ 'a.jsonl': `{"id":"a","pk":1,"v":"${'x'.repeat(3e6 - 24)}"}` });
  expect(rejects).toEqual([expect.stringMatching(/3,000,000 bytes.*2 MB/)]);
});
