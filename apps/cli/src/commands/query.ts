import { queryLines, type QueryUsage } from '#library';
import { formatCount, messageOf } from '#runtime';
import { EXIT, optionsOf, type Invocation } from '../invocation.js';

function describeReach({ partitionsVisited: visited, partitions }: QueryUsage): string {
  if (visited === 1) return `one partition of ${partitions}`;
  return visited === partitions ? `all ${partitions} partitions` : `${visited} of ${partitions} partitions`;
}

export async function runQuery(invocation: Invocation): Promise<number> {
  const { args, settings, logger, streams } = invocation;
  const { json } = settings;
  let usage!: QueryUsage;
  let count = 0;
  let error: string | undefined;
  try {
    const options = { ...optionsOf(invocation), sql: args[0], onUsage: (used: QueryUsage) => (usage = used) };
    for await (const lines of queryLines(options)) {
      process.stdout.write(
        json ? `${count > 0 ? ',' : '{"results":['}${lines.join()}` : `${lines.join('\n')}\n`,
      );
      count += lines.length;
      if (!(await streams.drained())) break;
    }
  } catch (failure) {
    if (count === 0) throw failure;
    // The one object of --json has begun, so the error has to go inside it.
    error = `The results are incomplete: ${messageOf(failure)}`;
    logger.error(error);
  }
  if (json) {
    const rest = JSON.stringify({ count, ...usage, error }).slice(1);
    process.stdout.write(`${count > 0 ? '' : '{"results":['}],${rest}\n`);
  }
  await streams.flush();
  if (!streams.closed.aborted)
    logger.info(
      `Results: ${formatCount(count)}. Pages: ${formatCount(usage.pages)}. RU: ${usage.requestCharge}. Visited ${describeReach(usage)}.`,
    );
  return error ? EXIT.failed : EXIT.ok;
}
