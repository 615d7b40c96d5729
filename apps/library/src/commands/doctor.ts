import {
  checkCosmos,
  checkQueues,
  checkSource,
  checkStorageAccount,
  STORAGE_PATIENCE,
  type Check,
} from '#doctor';
import {
  cosmosOptions,
  hasCosmos,
  hasServiceBus,
  openSources,
  serviceBusOptions,
  untilAborted,
  type Context,
} from '#platform';
import type { DoctorOptions } from '../types.js';

const NO_COSMOS: Check = {
  name: 'Cosmos DB',
  status: 'failed',
  detail: 'It is not configured, and every load needs it.',
  fix: 'Set COSMOS_ENDPOINT (with COSMOS_KEY, or without for Entra ID) or COSMOS_CONNECTION_STRING.',
};
const NO_SERVICE_BUS: Check = {
  name: 'Service Bus',
  status: 'not configured',
  detail:
    'import needs none. For scan and the services, set SERVICEBUS_CONNECTION_STRING or SERVICEBUS_NAMESPACE.',
};

async function checkStorage(context: Context, source?: string): Promise<Check[]> {
  const open = (): ReturnType<typeof openSources> => openSources(context, source, STORAGE_PATIENCE);
  if (source !== undefined) return checkSource(open, source);
  const connection = context.settings.storageConnectionString;
  // A SAS may be for one container alone, so only a source can show whether it works.
  if (connection && !/SharedAccessSignature=/i.test(connection)) return checkStorageAccount(open);
  const detail = 'To check one, run "cosmos-ingest doctor SOURCE".';
  return [{ name: 'Source', status: 'not configured', detail }];
}

export function doctor(
  context: Context,
  { source }: DoctorOptions,
): Promise<{ ok: boolean; checks: Check[] }> {
  const { settings } = context;
  return untilAborted(context, async () => {
    const groups = await Promise.all([
      hasCosmos(settings) ? checkCosmos(() => cosmosOptions(context), settings) : NO_COSMOS,
      hasServiceBus(settings) ? checkQueues(() => serviceBusOptions(context)) : NO_SERVICE_BUS,
      checkStorage(context, source),
    ]);
    const checks = groups.flat();
    return { ok: checks.every(({ status }) => status !== 'failed'), checks };
  });
}
