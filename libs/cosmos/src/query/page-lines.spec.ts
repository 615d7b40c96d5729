import fc from 'fast-check';
import { linesOf } from './page-lines.js';

const page = (documents) => Buffer.from(`{"_rid":"a+b=","Documents":[${documents}],"_count":1}`);

test('each document becomes one line of the same value, however it is spaced', () => {
  const text = fc.string({ unit: fc.constantFrom(...'"\\,[]{}\n\ré😀a') });
  const document = fc.dictionary(text, fc.oneof(text, fc.jsonValue()));
  const property = fc.property(fc.array(document), fc.constantFrom('', '\t', '\r\n'), (documents, space) => {
    const texts = documents.map((each) => JSON.stringify(each, null, space));
    const { bytes, documents: count } = linesOf(page(space + texts.join(`,${space}`) + space));
    const lines = bytes.toString().split(/[\r\n]/);
    expect([count, lines.pop()]).toEqual([documents.length, '']);
    expect(lines.map((line) => JSON.parse(line))).toEqual(texts.map((each) => JSON.parse(each)));
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test('a page that is cut short, or is something else, is an error', () => {
  expect(() => linesOf(page('{"a":"]"}').subarray(0, 35))).toThrow('ends too soon');
  expect(() => linesOf(Buffer.from('<html>'))).toThrow('no list of documents');
});
