import { ContainerReader, describeContainer, type ReadUsage } from '#cosmos';
import { parseKey, parseParameters, queryLines } from '#query';
import { formatCount, log, messageOf, UsageError } from '#runtime';
import { required } from '#settings';
import { openAccount } from '../connect.js';
import { EXIT, type Invocation } from '../invocation.js';
import { drained } from '../output.js';

function describeReach({ partitionsVisited: visited, partitions }: ReadUsage): string {
  if (visited === 1) return `one partition of ${partitions}`;
  return visited === partitions ? `all ${partitions} partitions` : `${visited} of ${partitions} partitions`;
}

export async function runQuery({ args: [sql], settings }: Invocation): Promise<number> {
  const name = { database: required(settings, 'database'), container: required(settings, 'container') };
  const parameters = parseParameters(settings.param);
  const { cosmos } = await openAccount(settings, 'command');
  const container = await describeContainer(cosmos, name);
  if (!container) throw new UsageError(`There is no container ${name.database}/${name.container}.`);
  const { json, parallelism, pageSize, buffer: readAhead, queryPartitionKey: typedKey } = settings;
  const key = typedKey === undefined ? undefined : parseKey(typedKey, container.partitionKey);
  const reader = new ContainerReader(cosmos, container);

  let count = 0;
  let error: string | undefined;
  try {
    for await (const lines of queryLines(reader, {
      sql,
      parameters,
      key,
      parallelism,
      pageSize,
      readAhead,
    })) {
      process.stdout.write(
        json ? `${count > 0 ? ',' : '{"results":['}${lines.join()}` : `${lines.join('\n')}\n`,
      );
      count += lines.length;
      await drained();
    }
  } catch (failure) {
    if (count === 0) throw failure;
    // The one object of --json has begun, so the error has to go inside it.
    error = `The results are incomplete: ${messageOf(failure)}`;
    log.error(error);
  }
  const usage = { ...reader.usage, requestCharge: Math.round(reader.usage.requestCharge * 100) / 100 };
  if (json) {
    const rest = JSON.stringify({ count, ...usage, error }).slice(1);
    process.stdout.write(`${count > 0 ? '' : '{"results":['}],${rest}\n`);
  }
  log.info(
    `Results: ${formatCount(count)}. Pages: ${formatCount(usage.pages)}. RU: ${usage.requestCharge}. Visited ${describeReach(usage)}.`,
  );
  return error ? EXIT.failed : EXIT.ok;
}
