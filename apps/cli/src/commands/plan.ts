import { planImport } from '#plan';
import { required } from '#settings';
import { hasCosmos, openAccount, openSources } from '../connect.js';
import { EXIT, type Invocation } from '../invocation.js';
import { printJson } from '../output.js';
import { mappingOf } from '../scan-request.js';
import { printPlan } from './plan-report.js';

/** Someone is waiting for the answer, so a storage account that is out of reach is reported soon. */
const PATIENCE = { stallMs: 10_000, giveUpMs: 5000 };

export async function runPlan({ args: [source], settings }: Invocation): Promise<number> {
  const request = { ...settings, source, mapping: mappingOf(settings) };
  const sources = openSources(settings, source, PATIENCE);
  const { container } = settings;
  const destination =
    container !== undefined && hasCosmos(settings)
      ? {
          container,
          database: required(settings, 'database'),
          cosmos: (await openAccount(settings, 'command')).cosmos,
        }
      : undefined;
  const plan = await planImport(sources, request, destination);
  if (settings.json) printJson(plan);
  else printPlan(plan);
  return EXIT.ok;
}
