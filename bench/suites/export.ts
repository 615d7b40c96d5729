import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { formatCount } from '#runtime';
import { cli, confirmed, expectCount, OURS } from '../contenders.js';
import { dataset } from '../data/datasets.js';
import { succeeded, type Finished, usageOf } from '../measured.js';
import { scaled, type Options } from '../options.js';
import { CACHE } from '../paths.js';
import { atLeast, megabytes, progress, seconds, times, withinMemory } from '../report.js';
import type { Outcome, Suite } from '../report.js';
import { Sink } from '../sink/sink.js';
import { OPEN_SINK } from './load-line.js';

const PEER = fileURLToPath(new URL('../peers/export.js', import.meta.url));
const FOLDER = join(CACHE, 'export');
const DOCUMENTS = 500_000;

/** All runs share one row, since filling the sandbox takes longer than any. */
async function run(options: Options): Promise<Outcome> {
  const data = await dataset({ shape: '1kb', documents: scaled(DOCUMENTS, options) });
  const { documents } = data;
  return Sink.use({ ...OPEN_SINK, store: true }, async (sink) => {
    progress('export: filling the sandbox');
    await confirmed(sink, await succeeded(await OURS.start(sink, { data }, options)), documents);
    const clear = (): Promise<void> => rm(FOLDER, { recursive: true, force: true });
    const write = async (command: string[]): Promise<Finished> => {
      await clear();
      return succeeded(sink.run(command)).finally(clear);
    };
    const outcome: Outcome & { raw: object[] } = { lines: [], targets: [], raw: [] };
    for (const Files of ['plain', 'gzip']) {
      progress(`export: ${Files}`);
      const ours = await write(
        cli(['export', FOLDER, '--json', ...(Files === 'gzip' ? ['--gzip'] : [])], options),
      );
      expectCount('Exported', (JSON.parse(ours.stdout) as { documents: number }).documents, documents);
      const peer = await write([process.execPath, PEER, FOLDER, Files]);
      expectCount('Written by the SDK', Number(peer.stdout), documents);
      for (const [Client, usage] of Object.entries({ 'cosmos-ingest': ours, 'JS query iterator': peer })) {
        outcome.lines.push({
          Files,
          Client,
          Documents: formatCount(documents),
          'Per CPU-second': formatCount(documents / usage.cpuSeconds),
          Time: seconds(usage.seconds),
          'Peak memory': megabytes(usage.peakMb),
        });
        outcome.raw.push({ Files, Client, ...usageOf(usage) });
      }
      const lead = peer.cpuSeconds / ours.cpuSeconds;
      outcome.targets.push(
        atLeast(`Against the JS SDK, ${Files}`, lead, 2, times),
        withinMemory(ours.peakMb),
      );
    }
    return outcome;
  });
}

export const exporting: Suite = {
  name: 'export',
  about:
    '`export` and the JS SDK’s query iterator write the same JSON Lines from the full sandbox, whose own speed limits ' +
    'the time. Both compress at the same level. CPU time includes starting the process.',
  rows: [{ name: 'json-lines', run }],
};
