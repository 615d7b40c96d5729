import { describeContainer } from '#cosmos';
import { isStatusContainer } from '#jobs';
import {
  hasCosmos,
  hasServiceBus,
  openSources,
  withAccount,
  type Context,
  type StorageSettings,
} from '#platform';
import { readCommandLine, type Program } from '#platform/process';
import { UsageError, shellWord } from '#runtime';
import { flagOf, resolveSettings, SETTINGS, type Flags, type SettingName, type Settings } from '#settings';
import type { Command } from '../invocation.js';
import { splitArguments } from './arguments.js';
import { readProperties } from './properties.js';
import { flagsOf, principalOf, taskOf, type Task } from './translate.js';

/** The settings that an `import` needs on its command line. None is a secret. */
const SHOWN: SettingName[] = [
  'database',
  'container',
  'partitionKey',
  'throughput',
  'mode',
  'idField',
  'generateId',
  'pkField',
  'generatePk',
];

const LOADERS: Record<Task['command'], () => Promise<Command>> = {
  import: async () => (await import('../commands/import.js')).runImport,
  scan: async () => (await import('../commands/scan.js')).runScan,
  ingester: async () => (await import('./work-queue.js')).workQueue,
};

function noServiceBus({ source = 'SOURCE' }: Task, flags: Flags): UsageError {
  const words = SHOWN.flatMap((name) =>
    (flags[name] ?? []).flatMap((text) => (SETTINGS[name].value ? [flagOf(name), text] : flagOf(name))),
  );
  const command = ['cosmos-ingest', 'import', source.replace(/\?.*sig=.*/i, ''), ...words]
    .map(shellWord)
    .join(' ');
  return new UsageError(
    [
      'The queue is on Service Bus, which takes one new setting: serviceBusConnectionString in the -conf file, or SERVICEBUS_CONNECTION_STRING.',
      'On one machine no queue is needed. With COSMOS_ENDPOINT, COSMOS_KEY and access to the storage account, run:',
      `  ${command}`,
      'Or keep the -conf file, and give the folder or container as -ingestionFilePath, with -ingestionFrom adl or azureblob.',
    ].join('\n'),
  );
}

function refuseGaps(settings: Settings, { command, source }: Task): void {
  const gaps = Object.entries({
    cosmosDbEndPoint: hasCosmos(settings),
    cosmosDbDatabase: settings.database,
    cosmosDbDataCollection: settings.container ?? command === 'ingester',
    azureBlobConnectionString: settings.storageConnectionString ?? !source?.startsWith('az://'),
  }).flatMap(([key, isSet]) => (isSet ? [] : key));
  if (gaps.length > 0) throw new UsageError(`Fill in ${gaps.join(', ')} in the -conf file.`);
}

/** Where the Java tool has made the tracking collection, every machine turns to our usual status container instead. */
async function besideJavaTracking(context: Context): Promise<Partial<Settings>> {
  const { settings, logger } = context;
  const { database = '', statusContainer: container } = settings;
  const usual = SETTINGS.statusContainer.default;
  if (container === usual) return {};
  const info = await withAccount(context, 'command', ({ cosmos }) =>
    describeContainer(cosmos, { database, container }),
  );
  if (!info || isStatusContainer(info)) return {};
  logger.warn(
    `${container} has the Java tool’s shape, and is left untouched. The status is kept in ${usual}.`,
  );
  return { statusContainer: usual, statusThroughput: undefined };
}

/**
 * Runs a command line of the Java tool, as the command of ours that does the same.
 * Our own flags may follow the Java tool's and win over its settings.
 */
export async function runJava(program: Program): Promise<number> {
  const { java, ours } = splitArguments(program.argv);
  const { properties, notice } = readProperties(java.conf!);
  const task = taskOf(java, properties);
  const { command, source } = task;
  const { args, flags: typed } = readCommandLine([command, ...ours, ...(source ? ['--', source] : [])]);
  const flags = { ...flagsOf(properties), ...typed };
  const settings: StorageSettings = resolveSettings(command, flags, process.env);
  const invocation = program.invocation(args, settings, 'text');
  if (notice) invocation.logger.info(notice);
  if (!source || source.startsWith('abfs')) settings.storagePrincipal = principalOf(properties);

  refuseGaps(settings, task);
  // A source that cannot be used, such as one on Gen1, is the first thing to hear of.
  openSources(invocation, source);
  if (command !== 'import' && !hasServiceBus(settings)) throw noServiceBus(task, flags);
  const [run, changes] = await Promise.all([LOADERS[command](), besideJavaTracking(invocation)]);
  return run({ ...invocation, settings: { ...settings, ...changes } });
}
