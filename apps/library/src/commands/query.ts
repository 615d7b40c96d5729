import { ContainerReader, describeContainer } from '#cosmos';
import { connectAccount, createAccount, untilAborted, type Context } from '#platform';
import { parseKey, parseParameters, queryLines } from '#query';
import { UsageError } from '#runtime';
import { required } from '#settings';
import type { QueryOptions } from '../types.js';

export function asParam([name, value]: [string, unknown]): string {
  const json = typeof value === 'bigint' ? String(value) : (JSON.stringify(value) as string | undefined);
  if (json === undefined) throw new UsageError(`parameters must hold JSON values, and "${name}" is not one.`);
  return `${name}=${json}`;
}

export async function* query(context: Context, options: QueryOptions): AsyncGenerator<string[], void> {
  const { settings } = context;
  const { parallelism, pageSize, buffer: readAhead } = settings;
  const name = { database: required(settings, 'database'), container: required(settings, 'container') };
  const parameters = parseParameters(settings.param ?? Object.entries(options.parameters ?? {}).map(asParam));
  const typedKey =
    options.partitionKey === undefined ? settings.queryPartitionKey : JSON.stringify(options.partitionKey);
  const account = createAccount(context, 'command');
  let reader: ContainerReader | undefined;
  try {
    const container = await untilAborted(context, async () => {
      await connectAccount(account, 'command');
      return describeContainer(account.cosmos, name);
    });
    if (!container) throw new UsageError(`There is no container ${name.database}/${name.container}.`);
    const key = typedKey === undefined ? undefined : parseKey(typedKey, container.partitionKey);
    reader = new ContainerReader(account.cosmos, container);
    const batches = queryLines(reader, {
      sql: options.sql,
      parameters,
      key,
      parallelism,
      pageSize,
      readAhead,
    });
    for (;;) {
      const batch = await untilAborted(context, () => batches.next());
      if (batch.done) return;
      yield batch.value;
    }
  } finally {
    // This also ends the requests that were reading ahead.
    await account.cosmos.close();
    if (reader)
      options.onUsage?.({
        ...reader.usage,
        requestCharge: Math.round(reader.usage.requestCharge * 100) / 100,
      });
  }
}
