import { parseKey, parseParameters } from './arguments.js';

const definition = { paths: ['/a', '/b'], kind: 'MultiHash', version: 2 } as Parameters<typeof parseKey>[1];

it('takes a parameter as JSON with all its digits, or else as text', () => {
  expect([...parseParameters(['a=9007199254740993', '@b=x=" OR 1', 'c="1"', 'd=', 'e=007'])]).toEqual([
    ['@a', '9007199254740993'],
    ['@b', '"x=\\" OR 1"'],
    ['@c', '"1"'],
    ['@d', '""'],
    ['@e', '"007"'],
  ]);
  expect(() => parseParameters(['a'])).toThrow('NAME=VALUE');
  expect(() => parseParameters(['a=1', '@a=2'])).toThrow('twice');
});

it('takes a key or its first levels, and refuses what no key can be', () => {
  const keys = ['x', '0', 'null', '["x", 1.0]'].map((typed) => parseKey(typed, definition));
  expect(keys).toEqual([['x'], [0], [null], ['x', 1]]);
  for (const typed of ['[]', '[1,2,3]', '{"a":1}', '9007199254740993'])
    expect(() => parseKey(typed, definition)).toThrow('--partition-key');
});
