import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { cursorAfter } from '#mapping';
import { essence, read } from './reading.fixture.js';

const check = (property, numRuns: number) => fc.assert(property, { seed: 20270102, numRuns });
const cuts = fc.array(fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 900 })), {
  minLength: 1,
});
const json = fc.jsonValue({ maxDepth: 3, stringUnit: 'binary' });
const object = fc.dictionary(fc.string({ maxLength: 4 }), json, { maxKeys: 4 });
const generated = { generateId: true, generatePk: true, recordsAt: '/' };

const SPLINTERS = [
  ...'{}[]",:\\ \t\r\0\x1f\x7f-+.0159eEutfn/é',
  '',
  '\\u00',
  '\\ud800',
  'true',
  'null',
  '1e',
  '\u00a0',
];
const damage = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...SPLINTERS)), { maxLength: 2 });

function damaged(text: string, edits: [number, number, string][]) {
  const characters = [...text];
  for (const [at, length, splinter] of edits)
    characters.splice(at % (characters.length + 1), length, splinter);
  return characters.join('');
}

it('accepts and refuses the lines that JSON.parse does, and gives their bytes', async () => {
  const line = fc
    .tuple(json, damage)
    .map(([value, edits]) => `{"id":"a","pk":1,"v":${damaged(JSON.stringify(value), edits)}}`);
  await check(
    fc.asyncProperty(fc.array(line, { maxLength: 40, size: 'max' }), cuts, async (lines, cuts) => {
      const expected = lines.map((text, index) => {
        try {
          JSON.parse(text);
          return text;
        } catch {
          return `!${index + 1}`;
        }
      });
      expect(
        (await read(lines.join('\n'), { cuts, mapping: { format: 'jsonl', largeNumbers: 'round' } })).outline,
      ).toEqual(expected);
    }),
    150,
  );
});

const layouts = fc.constantFrom<(values: object[]) => string>(
  (values) => values.map((value) => `${JSON.stringify(value)}\n`).join(''),
  (values) => values.map((value) => JSON.stringify(value)).join(''),
  (values) => values.map((value) => JSON.stringify(value, null, 1)).join('\r\n'),
  (values) => JSON.stringify(values),
  (values) => JSON.stringify(values, null, '\t'),
);
const wrappers = fc.constantFrom<(text: string) => Buffer>(
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\ufeff${text}`),
  (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  (text) => gzipSync(text),
);

it('gives the values of any layout, with the lines that they start on', async () => {
  await check(
    fc.asyncProperty(fc.array(object), layouts, wrappers, cuts, async (objects, layout, wrap, cuts) => {
      const values = objects.map((value) => ({ ...value, id: 'a', pk: 1 }));
      const text = layout(values);
      const { records, outline, end } = await read(wrap(text), { cuts });
      expect(outline.map((body) => JSON.stringify(JSON.parse(body)))).toEqual(
        values.map((value) => JSON.stringify(value)),
      );
      const lineAt = (offset?: number) => Buffer.from(text).toString('latin1', 0, offset).split('\n').length;
      expect(records.map(({ line }) => line)).toEqual(records.map(({ offset }) => lineAt(offset)));
      expect(end.line).toBe(lineAt() - 1);
    }),
    150,
  );
});

it('reads damaged files the same wherever they are cut or resumed', async () => {
  await check(
    fc.asyncProperty(
      fc.array(object),
      layouts,
      damage,
      wrappers,
      cuts,
      async (objects, layout, edits, wrap, cuts) => {
        const content = wrap(damaged(layout(objects), edits));
        const whole = await read(content, { mapping: generated });
        for (const [index, from] of [undefined, ...whole.records.map(cursorAfter)].entries()) {
          const rest = await read(content, { mapping: generated, cuts, from });
          expect(rest.records.map(essence)).toEqual(whole.records.slice(index).map(essence));
          expect(rest.error?.message).toBe(whole.error?.message);
        }
      },
    ),
    120,
  );
});

it('gives each record once when a file is split at any bytes, and each range resumed', async () => {
  const line = fc.oneof(
    object.map((value) => JSON.stringify(value)),
    fc.constantFrom('', ' {}', '{"id":', ']', '\r'),
  );
  await check(
    fc.asyncProperty(
      fc.boolean(),
      fc.array(line),
      fc.array(fc.nat()),
      cuts,
      async (mark, lines, places, cuts) => {
        const content = Buffer.from(`${mark ? '\ufeff' : ''}{}\n${lines.join('\n')}`);
        const mapping = { ...generated, format: 'jsonl' } as const;
        const bounds = [
          0,
          ...places.map((place) => place % content.length).sort((a, b) => a - b),
          content.length,
        ];
        const joined = [];
        let passed = 0;
        for (let index = 1; index < bounds.length; index++) {
          const range = { start: bounds[index - 1], end: bounds[index] };
          const { records, end } = await read(content, { mapping, cuts, range });
          for (const [at, record] of records.entries()) {
            const rest = await read(content, { mapping, range, from: cursorAfter(record) });
            expect([rest.records.map(essence), rest.end.line]).toEqual([
              records.slice(at + 1).map(essence),
              end.line,
            ]);
            joined.push({ ...record, line: record.line + passed, nextLine: record.nextLine + passed });
          }
          passed += end.line;
        }
        const whole = await read(content, { mapping });
        expect([joined.map(essence), passed]).toEqual([whole.records.map(essence), whole.end.line]);
      },
    ),
    150,
  );
});

it('maps as a plain object model does', async () => {
  const scalar = fc.oneof(
    fc.string({ unit: 'grapheme', maxLength: 3 }),
    fc.nat(),
    fc.boolean(),
    fc.constant(null),
  );
  const shuffled = (fields) =>
    fc.record(fields, { requiredKeys: [] }).chain((value) => {
      const entries = Object.entries(value);
      return fc.shuffledSubarray(entries, { minLength: entries.length }).map(Object.fromEntries);
    });
  const inner = shuffled({ x: scalar, y: json, k: scalar });
  const record = shuffled({ id: scalar, a: scalar, b: json, c: scalar, _ts: fc.nat(), n: inner, o: inner });
  const choices = fc.record({
    type: fc.boolean(),
    rename: fc.boolean(),
    drop: fc.subarray(['a', 'c', 'n.x']),
    copyId: fc.boolean(),
  });

  const model = (source, { type, rename, drop, copyId }) => {
    const doc = JSON.parse(JSON.stringify(source));
    if (type && (doc.c ?? null) !== null) doc.c = String(doc.c);
    if (rename && 'b' in doc) {
      if (doc.n && 'y' in doc.n) return 'rejected';
      doc.n = { ...doc.n, y: doc.b };
      delete doc.b;
    }
    const id = copyId ? doc.n?.x : doc.id;
    if (!['string', 'number'].includes(typeof id) || !/^[^/\\?#]+$/.test(id) || !('c' in doc))
      return 'rejected';
    Object.assign(doc, { id: String(id), o: { ...doc.o, k: doc.c } });
    const key = [doc.c];
    for (const name of ['_ts', ...drop])
      delete (name === 'n.x' ? (doc.n ?? {}) : doc)[name.split('.').at(-1)];
    return { id: doc.id, key, doc };
  };

  await check(
    fc.asyncProperty(
      fc.array(record, { minLength: 5 }),
      choices,
      fc.nat(2),
      async (sources, choice, indent) => {
        const mapping = {
          pkField: ['c'],
          idField: choice.copyId ? 'n.x' : undefined,
          types: choice.type ? [['c', 'string']] : [],
          rename: choice.rename ? [['b', '/n/y']] : [],
          drop: choice.drop,
        };
        const { records } = await read(JSON.stringify(sources, null, indent), { mapping, keys: ['/o/k'] });
        const actual = records.map(({ problem, id, key, body }) =>
          problem ? 'rejected' : { id, key, doc: JSON.parse(body) },
        );
        expect(actual).toEqual(sources.map((source) => model(source, choice)));
      },
    ),
    200,
  );
});
