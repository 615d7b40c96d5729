import { checkVariables } from './near-miss.js';
import { inOptionTerms, resolveOptions } from './options.js';
import { SETTINGS, variableOf } from './schema.js';

test('options take JavaScript’s types, and items may hold what separates them in a flag', () => {
  const options = {
    partitionKey: ['/a', '/b'],
    drop: ['x,y'],
    rename: { 'a:b': 'c:d' },
    split: 1234567,
    requestTimeout: 250,
    maxRu: 5000,
    restart: true,
  };
  expect(resolveOptions('import', options, [])).toMatchObject({
    ...options,
    rename: [['a:b', 'c:d']],
    maxRu: { ruPerSecond: 5000 },
    statusContainer: 'import-status',
  });
});

test.each([
  [{ include: [] }, 'include must be a list with at least one item'],
  [{ container: true }, 'container must be text'],
  [{ cosmosKey: '' }, 'cosmosKey must be text that is not empty'],
  [{ types: { a: 'date' } }, 'types must be one of'],
  [{ watch: '1s' }, 'There is no option "watch".'],
  [{ json: true }, 'There is no option "json".'],
])('refuses %j', (options, message) => {
  expect(() => resolveOptions('import', options, [])).toThrow(message);
});

test('a message names options, except in a quoted command', () => {
  expect(
    inOptionTerms('Give --partition-key and COSMOS_KEY, or run "cosmos-ingest dlq retry --job 1".'),
  ).toBe('Give partitionKey and cosmosKey, or run "cosmos-ingest dlq retry --job 1".');
});

test('an env file may hold each variable of ours and those of others, but no slip', () => {
  for (const name of Object.keys(SETTINGS)) checkVariables([variableOf(name)], 'f');
  checkVariables(['POST', 'INGEST_IMAGE', 'AZURE_STORAGE_ACCOUNT', 'COSMOS_KEY', 'COSMOS_KEY2'], 'f');
  expect(() => checkVariables(['INGEST_DATABASE'], 'f')).toThrow('COSMOS_DATABASE');
  expect(() => checkVariables(['ingest_max_ru'], 'f')).toThrow('INGEST_MAX_RU');
});
