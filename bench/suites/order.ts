import { formatCount } from '#runtime';
import { OURS, runLoad } from '../contenders.js';
import { million, repeated } from '../data/datasets.js';
import type { Options } from '../options.js';
import { type Outcome, progress, type Suite, withinMemory } from '../report.js';
import { loadLine, OPEN_SINK } from './load-line.js';

const ROWS = [
  { name: 'first-load', reload: false, copies: 1 },
  { name: 'full-reload', reload: true, copies: 1 },
  { name: 'every-id-in-8-files', reload: true, copies: 8 },
];

/** The sink confirms that each record was written once, so ordering has spent no RU on the data. */
async function run({ name, reload, copies }: (typeof ROWS)[number], options: Options): Promise<Outcome> {
  progress(`order ${name}`);
  const once = await million(options);
  const data = copies > 1 ? await repeated(once, copies) : once;
  const load = await runLoad(OURS, { ...OPEN_SINK, reload }, { data, flags: ['--mode', 'upsert'] }, options);
  const line = { ...loadLine(load), 'Status RU': formatCount(load.sink.statusRu) };
  return { lines: [line], targets: [withinMemory(load.peakMb)], raw: load };
}

export const order: Suite = {
  name: 'order',
  about:
    'What order across files costs. A first load has no closing step. In a reload every write meets a document, so the source is read once more.',
  rows: ROWS.map((row) => ({ name: row.name, run: (options) => run(row, options) })),
};
