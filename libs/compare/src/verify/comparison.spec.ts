import fc from 'fast-check';
import { canonicalJson } from '#cosmos';
import { isRounding, sameContent } from '../entry.js';
import { Fingerprinter } from '../fingerprint.js';
import { firstDifference } from './first-difference.js';
import { nudge, same, spell, values } from './json.fixture.js';

const prints = new Fingerprinter(['/a/"b c"', '/k']);
const identity = (text: string) => {
  const { identityLow, identityHigh, identityTop } = prints.of(text);
  return `${identityLow} ${identityHigh} ${identityTop}`;
};

/** What the fingerprint, the field-by-field comparison and the canonical text each say about being the same. */
function opinions(a: string, b: string) {
  return [
    sameContent(prints.of(Buffer.from(a)), prints.of(b)),
    firstDifference(a, b) === undefined,
    canonicalJson(a) === canonicalJson(b),
  ];
}

describe('comparing documents', () => {
  const settings = { seed: 6, numRuns: 1000 };

  it('ignores how a value is spelled', () => {
    const property = fc.property(values, fc.nat(), fc.nat(), (value, one, other) => {
      expect(opinions(`{"v":${spell(value, one)}}`, `{ "v" : ${spell(value, other)} }`)).toEqual([
        true,
        true,
        true,
      ]);
    });
    fc.assert(property, settings);
  });

  it('sees the smallest change', () => {
    const property = fc.property(values, fc.nat(), fc.nat(), (value, change, seed) => {
      const changed = nudge(value, change);
      const expected = Array(3).fill(same(value, changed));
      expect(opinions(`{"v":${spell(value, seed)}}`, `{"v":${spell(changed, seed)}}`)).toEqual(expected);
    });
    fc.assert(property, settings);
  });

  it('knows a trip through doubles for rounding', () => {
    const property = fc.property(values, fc.nat(), (value, seed) => {
      const text = `{"v":${spell(value, seed)}}`;
      expect(isRounding(prints.of(text), prints.of(JSON.stringify(JSON.parse(text))))).toBe(true);
    });
    fc.assert(property, settings);
  });

  it.each([
    ['9007199254740993', '9007199254740992', true],
    ['0.12345678901234567891', '0.12345678901234568', true],
    ['9007199254740992', '9007199254740993', false],
    ['12345678901234567890', '12345678901234567891', false],
    ['9007199254740993', '9007199254740994', false],
    ['[9007199254740993,1]', '[9007199254740992,2]', false],
    ['1', '"1"', false],
    ['"\\ud800"', '"\\ufffd"', false],
  ])('tells %s from %s', (source, stored, rounding) => {
    const [a, b] = [`{"v":${source}}`, `{"v":${stored}}`];
    expect(opinions(a, b)).toEqual([false, false, false]);
    expect(isRounding(prints.of(a), prints.of(b))).toBe(rounding);
  });

  it('takes the last of a repeated name', () => {
    expect(opinions('{"v":{"a":1,"b":2,"\\u0061":3}}', '{"v":{"b":2,"a":3}}')).toEqual([true, true, true]);
    expect(opinions('{"a":1,"a":3}', '{"a":3,"a":1}')).toEqual([false, false, false]);
  });

  it('ignores system properties, at the top only', () => {
    const stored = '{"id":"1","_rid":"x","_self":"y","_etag":"\\"z\\"","_attachments":"a/","_ts":17}';
    expect(opinions('{"id":"1"}', stored).slice(0, 2)).toEqual([true, true]);
    expect(prints.of(stored).writtenAt).toBe(17);
    expect(opinions('{"v":{"_ts":1}}', '{"v":{"_ts":2}}')).toEqual([false, false, false]);
  });

  it('identifies a document by its id and every level of its key', () => {
    const base = identity('{"id":"1","a":{"b c":2},"k":"x"}');
    expect(identity('{"k":"\\u0078","more":{"id":"2"},"a":{"k":0,"b c":2.0},"id":"1"}')).toBe(base);
    expect(identity('{"id":"1","a":{"b c":"2"},"k":"x"}')).not.toBe(base);
    expect(identity('{"id":"x","a":{"b c":2},"k":"1"}')).not.toBe(base);
    expect(identity('{"id":"1","a":{"b c":2},"k":null}')).not.toBe(identity('{"id":"1","a":{"b c":2}}'));
  });

  it('names the first field that differs', () => {
    expect(firstDifference('{"a":1.0,"b":[1,{"c":2}],"d":3}', '{"d":4,"a":1,"b":[1,{"c":5}]}')).toEqual({
      field: '/b/1/c',
      source: '2',
      stored: '5',
    });
    expect(firstDifference('{"a":1}', '{"a":1,"b":null}')).toEqual({ field: '/b', stored: 'null' });
  });
});
