import type { Job } from '#contracts';
import type { CosmosAccount } from '#jobs';
import { UsageError } from '#runtime';
import type { Settings } from '#settings';
import { JobView, type StatusStore } from '#status';

export async function findJob(
  account: CosmosAccount,
  settings: Settings,
  id: string,
): Promise<{ store: StatusStore; job: Job }> {
  const stores = /^[\da-f]+$/.test(id)
    ? await account.findStores(settings.statusContainer, settings.database)
    : [];
  for (const store of stores) {
    const job = await store.readJob(id);
    if (job) return { store, job };
  }
  const place = settings.database ? `the database ${settings.database}` : 'this account';
  throw new UsageError(`There is no job ${id} in ${place}. "cosmos-ingest status" lists the jobs.`);
}

/** The job with all its files. */
export async function findJobView(account: CosmosAccount, settings: Settings, id: string): Promise<JobView> {
  const { store, job } = await findJob(account, settings, id);
  const view = new JobView(store, job);
  await view.refreshFiles();
  return view;
}
