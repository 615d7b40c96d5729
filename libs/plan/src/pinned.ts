import { jobId, type Pinned } from '#contracts';
import { describeContainer } from '#cosmos';
import { CosmosAccount } from '#jobs';
import type { Source } from '#sources';
import type { PlanRequest } from './plan.js';
import type { Destination } from './target.js';

/** What the job that this import would go on with has pinned, if there is such a job. */
export async function pinnedByJob(
  { include, exclude, mapping, mode = 'upsert', statusContainer }: PlanRequest,
  source: Source,
  { cosmos, database, container }: Destination,
): Promise<Pinned | undefined> {
  const [target, status] = await Promise.all(
    [container, statusContainer].map((name) => describeContainer(cosmos, { database, container: name })),
  );
  if (!target || !status) return undefined;
  const id = jobId({ source: source.canonical, include, exclude, target, mapping, mode });
  const job = await new CosmosAccount(cosmos).repository(status).readJob(id);
  return job?.forgotten ? undefined : job?.spec.mapping.pinned;
}
