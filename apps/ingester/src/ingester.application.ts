import { runService, type Modules, type ServiceContext } from '#platform/nest';
import { IngesterModule } from './ingester.module.js';

/** With the metrics, which are loaded only where they are served. */
export async function servedIngesterModules(): Promise<Modules> {
  return [IngesterModule, (await import('./ingester-metrics.module.js')).IngesterMetricsModule];
}

/** Loads queued files until the context's signal aborts. */
export async function runIngester(context: ServiceContext): Promise<void> {
  await runService('ingester', await servedIngesterModules(), context);
}
