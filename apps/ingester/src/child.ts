import { CosmosAccount } from '#jobs';
import { Application } from '#platform/nest';
import { EXIT, shutdownSignal, tuneEngine } from '#platform/process';
import { ParentBroker } from '#queue';
import { AbortError, messageOf, type Logger, type LogLevel } from '#runtime';
import type { ChildConfig, ChildMessage, ParentMessage } from './child-protocol.js';
import { IngesterModule } from './ingester.module.js';
import { IngesterService } from './ingester.service.js';

/* The entry point of each further process of `--processes`. */

const USAGE_MS = 1000;

function tell(message: ChildMessage): Promise<unknown> {
  return new Promise((sent) => process.send?.(message, undefined, {}, sent));
}

function logAt(level: LogLevel): Logger['info'] {
  return (message, fields) => void tell({ log: { level, message, fields } });
}

/** Returns the function that tells the parent what has been done since its last call. */
function usageReporter(app: Application): () => Promise<unknown> {
  const writeSeconds: number[] = [];
  app.get(CosmosAccount).cosmos.onWrite = (seconds) => writeSeconds.push(seconds);
  const ingester = app.get(IngesterService);
  return () => tell({ usage: { jobs: ingester.takeUsage(), writeSeconds: writeSeconds.splice(0) } });
}

tuneEngine();
const logger: Logger = {
  debug: logAt('debug'),
  info: logAt('info'),
  warn: logAt('warn'),
  error: logAt('error'),
};
const stopped = new AbortController();
const signal = shutdownSignal(stopped.signal);
const broker = new ParentBroker(process, logger);
// Without its parent it holds no lock, so it must not write another record.
process.on('disconnect', () => process.exit(EXIT.failed));
const { settings, reportUsage, ...config } = await new Promise<ChildConfig>((resolve) => {
  process.on('message', ({ config, stop }: ParentMessage) => {
    if (config) resolve(config);
    if (stop) stopped.abort();
  });
});
try {
  const app = await Application.start([IngesterModule], {
    ...config,
    settings: { ...settings, processes: 1 },
    role: 'service',
    logger,
    signal,
    broker,
  });
  const report = reportUsage ? usageReporter(app) : undefined;
  if (report) setInterval(() => void report(), USAGE_MS);
  await app.run(() => app.lifetime.ended());
  await report?.();
} catch (error) {
  if (!(error instanceof AbortError))
    await tell({ fatal: { name: (error as Error).name, message: messageOf(error) } });
}
// Messages go out in order, so the last outcomes and log lines have left once this one has.
await tell({});
process.exit(EXIT.ok);
