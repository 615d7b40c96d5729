/**
 * Writes a container to JSON Lines with the query iterator of @azure/cosmos, and prints how many documents it wrote.
 * Arguments: the folder, and `gzip` or `plain`. Its pages are as large as ours.
 */
import { createWriteStream, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { CosmosClient } from '@azure/cosmos';

const [folder, kind] = process.argv.slice(2);
const { env } = process;
const client = new CosmosClient({ endpoint: env.COSMOS_ENDPOINT, key: env.COSMOS_KEY });
const container = client.database(env.COSMOS_DATABASE!).container(env.COSMOS_CONTAINER!);
let documents = 0;

async function* lines(): AsyncGenerator<string> {
  const pages = container.items.query('SELECT * FROM c', { maxItemCount: 1000 }).getAsyncIterator();
  for await (const { resources = [] } of pages) {
    documents += resources.length;
    yield resources.map((document) => `${JSON.stringify(document)}\n`).join('');
  }
}

mkdirSync(folder, { recursive: true });
const file = createWriteStream(join(folder, kind === 'gzip' ? 'all.jsonl.gz' : 'all.jsonl'));
await (kind === 'gzip'
  ? pipeline(lines(), createGzip({ chunkSize: 256 * 1024 }), file)
  : pipeline(lines(), file));
console.log(documents);
process.exit();
