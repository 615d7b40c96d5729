import { FORMAT_1 } from './format-1.fixture.js';
import { inspect, read, sourceOf } from './reading.fixture.js';

function source({ name, text }) {
  const opened = sourceOf(text, name);
  opened.file.path = `/data/region=eu/${name}`;
  return opened;
}

const idsOf = (documents) => documents.map((text) => JSON.parse(text).id);

it.each(FORMAT_1)('a job in format 1 still gives $title', async (file) => {
  const { pinned } = await inspect([source(file)], { mapping: file.mapping }, { pinned: { format: 1 } });
  expect((await read(source(file), { mapping: { ...file.mapping, pinned } })).outline).toEqual(
    file.documents,
  );
});

it.each(FORMAT_1.filter(({ title }) => title.startsWith('generated')))(
  'a new job gives the $title whatever its mapping',
  async (file) => {
    const ids = idsOf((await read(source(file), { mapping: file.mapping })).outline);
    const plain = idsOf((await read(source(file), { mapping: { generateId: true } })).outline);
    expect(ids).toEqual(plain);
  },
);
