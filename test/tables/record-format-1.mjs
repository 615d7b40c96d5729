// Records the documents that version 0.1.0 made of these files. Its one argument is the folder of a build of that version.
import { Buffer } from 'node:buffer';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { argv } from 'node:process';

const { readRecords } = await import(join(argv[2], 'dist/libs/records/src/index.js'));
const folder = join(import.meta.dirname, 'files');
const partitionKey = { paths: ['/pk'], kind: 'Hash', version: 2 };

const prices = 'Orders\n\nPK;Price;Tags\na;1.234,50;[1]\n\nb;;\n';
const cases = [
  ...readdirSync(folder)
    .filter((name) => /\.parquet$|^excel|^levels-flat|^margins/.test(name))
    .map((name) => ({ name })),
  { name: 'prices.csv', text: prices },
  { name: 'prices.csv', text: prices, mapping: { types: [['price', 'number']] } },
  { name: 'key.csv', text: 'Region,n\neu,1\n', mapping: { pkField: ['region'] } },
  { name: 'bare.csv', text: '501,north\n502,south\n', mapping: { generatePk: true } },
  { name: 'ruler.csv', text: 'pk,n\n--,-\na,1\n' },
  { name: 'stray.tsv', text: 'n\tpk\ttext\n1\ta\t"Wait\n2\ta\tA 36"\n3\ta\t"x\n4\ta\ty\n5\ta\tz"\n' },
];

for (const entry of cases) {
  const { name, text } = entry;
  const bytes = text === undefined ? readFileSync(join(folder, name)) : Buffer.from(text);
  const source = {
    file: { path: `/data/${name}`, url: `file:///data/${name}`, name, size: bytes.length, version: '1' },
    async *read(start, end) {
      yield bytes.subarray(start, end);
    },
  };
  entry.mapping = { generateId: true, ...entry.mapping };
  entry.documents = [];
  try {
    for await (const batch of readRecords(source, { mapping: entry.mapping, partitionKey }))
      entry.documents.push(...batch.map((row) => (row.problem ? `!${row.line}` : row.body.toString())));
  } catch (error) {
    entry.failure = error.reason;
  }
}
writeFileSync(join(import.meta.dirname, 'format-1.json'), JSON.stringify(cases, null, 1));
