import {
  checkCosmos,
  checkQueues,
  checkSource,
  checkStorageAccount,
  STORAGE_PATIENCE,
  type Check,
} from '#doctor';
import type { Settings } from '#settings';
import { cosmosOptions, hasCosmos, hasServiceBus, openSources, serviceBusOptions } from '../connect.js';
import { EXIT, type Invocation } from '../invocation.js';
import { printJson, printLine, printTable } from '../output.js';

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

async function checkStorage(settings: Settings, source?: string): Promise<Check[]> {
  const open = (): ReturnType<typeof openSources> => openSources(settings, source, STORAGE_PATIENCE);
  if (source !== undefined) return checkSource(open, source);
  const connection = settings.storageConnectionString;
  // A SAS may be for one container alone, so only a source can show whether it works.
  if (connection && !/SharedAccessSignature=/i.test(connection)) return checkStorageAccount(open);
  const detail = 'To check one, run "cosmos-ingest doctor SOURCE".';
  return [{ name: 'Source', status: 'not configured', detail }];
}

function rowsOf({ status, name, detail, fix }: Check): string[][] {
  const lines = [...detail.split('\n'), ...(fix ? `Fix: ${fix}`.split('\n') : [])];
  return lines.map((line, index) => (index === 0 ? [status, name, line] : ['', '', line]));
}

export async function runDoctor({ args: [source], settings }: Invocation): Promise<number> {
  const [cosmos, queues, storage] = await Promise.all([
    hasCosmos(settings) ? checkCosmos(() => cosmosOptions(settings), settings) : NO_COSMOS,
    hasServiceBus(settings) ? checkQueues(() => serviceBusOptions(settings)) : NO_SERVICE_BUS,
    checkStorage(settings, source),
  ]);
  const checks = [cosmos, queues, storage].flat();
  const failed = checks.filter(({ status }) => status === 'failed').length;
  if (settings.json) {
    printJson({ ok: failed === 0, checks });
  } else {
    printTable(checks.flatMap(rowsOf));
    printLine();
    printLine(failed === 0 ? 'No check failed.' : `${failed} of ${checks.length} checks failed.`);
  }
  return failed === 0 ? EXIT.ok : EXIT.failed;
}
