import type { CreateQueueOptions, ServiceBusAdministrationClient } from '@azure/service-bus';
import { backoff, messageOf, sleep, type Logger } from '#runtime';
import { MAX_DELIVERIES } from '../base-broker.js';
import { codeOf } from './faults.js';

const LOOK_MS = 5000;
const CREATE_MS = 60_000;
const ATTEMPTS = 6;
/** Among them 409: another process is creating the same queue, so the next look will find it. */
const TRANSIENT_STATUSES = [408, 409, 429, 500, 503];

/**
 * Creates the queue if it is missing. Returns false if the management API gave no answer at all.
 * Where it refuses, the queue is taken to exist: the first send or receive tells if it does not.
 */
export async function ensureQueue(
  admin: ServiceBusAdministrationClient,
  name: string,
  dropDuplicates: boolean,
  logger: Logger,
): Promise<boolean> {
  for (let attempt = 1; ; attempt++) {
    try {
      if (!(await exists(admin, name))) await create(admin, name, dropDuplicates);
      return true;
    } catch (error) {
      const status = statusOf(error);
      if (!TRANSIENT_STATUSES.includes(status) || attempt === ATTEMPTS) {
        logger.info(`The queue "${name}" is taken to exist: ${messageOf(error)}`);
        return status !== 0;
      }
      await sleep(backoff(attempt));
    }
  }
}

async function exists(admin: ServiceBusAdministrationClient, name: string): Promise<boolean> {
  try {
    await admin.getQueue(name, { abortSignal: AbortSignal.timeout(LOOK_MS) });
    return true;
  } catch (error) {
    if (codeOf(error) === 'MessageEntityNotFoundError') return false;
    throw error;
  }
}

async function create(
  admin: ServiceBusAdministrationClient,
  name: string,
  dropDuplicates: boolean,
): Promise<void> {
  const options: CreateQueueOptions = {
    lockDuration: 'PT1M',
    maxDeliveryCount: MAX_DELIVERIES,
    deadLetteringOnMessageExpiration: true,
    requiresDuplicateDetection: dropDuplicates,
    abortSignal: AbortSignal.timeout(CREATE_MS),
  };
  try {
    await admin.createQueue(name, options);
  } catch (error) {
    // The Basic tier has no duplicate detection.
    if (!dropDuplicates || statusOf(error) !== 400) throw error;
    await create(admin, name, false);
  }
}

function statusOf(error: unknown): number {
  return (error as { statusCode?: number }).statusCode ?? 0;
}
