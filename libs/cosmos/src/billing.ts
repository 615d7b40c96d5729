import { abortable, AccessError, messageOf } from '#runtime';
import { readThroughput } from './containers.js';
import type { ContainerName, Cosmos } from './cosmos.js';
import { answerOf } from './faults.js';

const PATIENCE_MS = 2000;

/** How RU are paid for. */
export type Billing = 'manual' | 'autoscale' | 'serverless';

/** Such an account says so when it is asked for its offers. False where the credential may not ask. */
export async function isServerless(cosmos: Cosmos): Promise<boolean> {
  try {
    await cosmos.withRetry(() => cosmos.client.offers.readAll({ maxItemCount: 1 }).fetchNext());
    return false;
  } catch (error) {
    if (!(error instanceof AccessError) && !answerOf(error)) throw error;
    return /serverless/i.test(messageOf(error));
  }
}

async function billingOf(cosmos: Cosmos, name: ContainerName): Promise<Billing | undefined> {
  const throughput = await readThroughput(cosmos, name);
  if (throughput) return throughput.autoscale ? 'autoscale' : 'manual';
  return (await isServerless(cosmos)) ? 'serverless' : undefined;
}

/** Undefined where the credential may not look, or no answer comes soon: a price must not hold up a job's result. */
export function readBilling(cosmos: Cosmos, name: ContainerName): Promise<Billing | undefined> {
  return abortable(billingOf(cosmos, name), AbortSignal.timeout(PATIENCE_MS)).catch(() => undefined);
}
