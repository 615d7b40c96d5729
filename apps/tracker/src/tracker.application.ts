import { whyNoDashboard } from '#platform';
import { runService, type Modules, type ServiceContext } from '#platform/nest';
import { TrackerModule } from './tracker.module.js';

/** With the dashboard and the metrics, which are loaded only where they are served. */
export async function servedTrackerModules(): Promise<Modules> {
  const { DashboardModule } = await import('./dashboard/dashboard.module.js');
  const { TrackerMetricsModule } = await import('./tracker-metrics.module.js');
  return [TrackerModule, DashboardModule, TrackerMetricsModule];
}

/** Keeps the status and serves the dashboard until the context's signal aborts. */
export async function runTracker(context: ServiceContext): Promise<void> {
  const disabledReason = whyNoDashboard(context.settings.host, context.settings.dashboardToken);
  if (disabledReason) context.logger.warn(`There is no dashboard. ${disabledReason}`);
  await runService('tracker', await servedTrackerModules(), context);
}
