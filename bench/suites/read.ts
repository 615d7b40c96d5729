import type { VerifyReport } from '#compare';
import { formatCount } from '#runtime';
import { cli, confirmed, expectCount, OURS } from '../contenders.js';
import { million } from '../data/datasets.js';
import { succeeded, type Usage, usageOf } from '../measured.js';
import type { Options } from '../options.js';
import { megabytes, type Outcome, progress, seconds, type Suite, withinMemory } from '../report.js';
import { Sink } from '../sink/sink.js';
import { OPEN_SINK } from './load-line.js';

function lineOf(Command: string, usage: Usage, documents: number): Record<string, string> {
  return {
    Command,
    Documents: formatCount(documents),
    'Per CPU-second': formatCount(documents / usage.cpuSeconds),
    Time: seconds(usage.seconds),
    'Peak memory': megabytes(usage.peakMb),
  };
}

/** Both commands share one row, since filling the sandbox takes as long as either. */
async function run(options: Options): Promise<Outcome> {
  const data = await million(options);
  return Sink.use({ ...OPEN_SINK, store: true }, async (sink) => {
    progress('read: filling the sandbox');
    const loaded = await succeeded(await OURS.start(sink, { data }, options));
    await confirmed(sink, loaded, data.documents);
    const { job } = JSON.parse(loaded.stdout) as { job: string };

    progress('read: query');
    const query = await succeeded(sink.run(cli(['query', 'SELECT * FROM c'], options)));
    expectCount('Returned by query', query.lines, data.documents);

    progress('read: verify');
    const { deleted, altered } = await sink.ask('damage');
    const verify = await sink.run(cli(['verify', job, '--json'], options)).finished;
    const report = JSON.parse(verify.stdout) as VerifyReport;
    expectCount('Matched by verify', report.matched, data.documents - 2);
    const named = report.findings.map(({ kind, id }) => `${kind} ${id}`).sort();
    const met = verify.code !== 0 && named.join() === `different ${altered},missing ${deleted}`;
    return {
      lines: [lineOf('query', query, data.documents), lineOf('verify', verify, data.documents)],
      targets: [
        {
          what: 'Differences that verify names',
          measured: met ? 'both' : 'others',
          wanted: 'one deleted, one altered',
          met,
        },
        withinMemory(Math.max(query.peakMb, verify.peakMb)),
      ],
      raw: { query: usageOf(query), verify: usageOf(verify), report },
    };
  });
}

export const read: Suite = {
  name: 'read',
  about:
    '`query` of every document, and `verify` of the whole job, against the full sandbox, whose own speed limits the time.',
  rows: [{ name: 'query-and-verify', run }],
};
