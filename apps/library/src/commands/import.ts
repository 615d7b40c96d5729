import { hasEnded } from '#contracts';
import { IngesterModule, servedIngesterModules } from '#ingester';
import { CosmosAccount } from '#jobs';
import { jobPageUrl, requireDashboard, type Context } from '#platform';
import { Application, PlatformService } from '#platform/nest';
import { scanRequestOf } from '#scanner';
import { servedTrackerModules } from '#tracker';
import { ImportAbortedError } from '../errors.js';
import { ImportModule, ImportService } from '../import.module.js';
import { summarize } from '../job-summary.js';
import { reportProgress } from '../progress.js';
import type { ImportOptions, JobSummary } from '../types.js';

/** The scanner, the ingesters and the tracker as one application, over the in-process queue. */
export async function importFiles(context: Context, options: ImportOptions): Promise<JobSummary> {
  const { source } = options;
  const { ui } = context.settings;
  const request = scanRequestOf(source, context.settings);
  if (ui) requireDashboard(context.settings);
  const workers = ui
    ? [...(await servedIngesterModules()), ...(await servedTrackerModules())]
    : [IngesterModule];
  const app = await Application.start([ImportModule.register(request), ...workers], {
    ...context,
    role: 'load',
    via: 'import',
    source,
    http: ui,
  });
  const job = app.get(ImportService);
  const { cosmos } = app.get(CosmosAccount);
  const { url } = app.get(PlatformService);
  const endProgress = reportProgress(job.view, options, app.lifetime);
  let summary!: JobSummary;
  const load = async (): Promise<void> => {
    if (url) options.onDashboard?.(jobPageUrl(url, request.database, job.view.job.job));
    await job.load();
    if (!ui) return;
    endProgress();
    options.onEnded?.(job.withThisRun(await summarize(cosmos, job.view, context.settings)));
    await app.lifetime.ended();
  };
  try {
    await app.run(load, async () => {
      endProgress();
      summary = job.withThisRun(await summarize(cosmos, job.view, context.settings));
    });
  } finally {
    endProgress();
  }
  if (!hasEnded(summary)) throw new ImportAbortedError(summary, context.signal);
  return summary;
}
