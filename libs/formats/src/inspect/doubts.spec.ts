import { inspect, read, sourceOf } from '../reading.fixture.js';

const GENERATED = { generateId: true, generatePk: true };
const check = (files, mapping = {}, rest = {}) =>
  inspect(
    Object.entries(files).map(([name, text]) => sourceOf(text as string, name)),
    { mapping },
    rest,
  );

describe('text that is only guessed to be CSV', () => {
  const [table, notes] = ['name,n\na,1\n', 'Export of orders\nMade by Bob\n'];

  it('stops the load beside files of a known type, unless --format decides', async () => {
    const files = { 'a.csv': table, 'notes.txt': notes };
    await expect(check(files, GENERATED)).rejects.toThrow(/^notes\.txt: .*--exclude.*--format csv/);
    expect((await check(files, { ...GENERATED, format: 'csv' })).sample).toHaveLength(2);
    expect((await check(files, GENERATED, { pinned: { format: 1 } })).sample).toHaveLength(2);
  });

  it('fails where it comes later, or the sample missed it', async () => {
    const { pinned } = await check({ 'a.csv': table }, GENERATED);
    const { records, error } = await read(notes, { name: 'notes', mapping: { ...GENERATED, pinned } });
    expect([records, error.message]).toEqual([[], expect.stringContaining('--exclude')]);
  });

  it('loads among its like, and so does JSON under any name', async () => {
    expect((await check({ 'part-0': table, 'b.txt': table }, GENERATED)).sample).toHaveLength(2);
    expect((await check({ 'a.csv': table, 'b.txt': '{"n":1}' }, GENERATED)).sample).toHaveLength(2);
  });
});
