import { plan } from '#library';
import { EXIT, optionsOf, type Invocation } from '../invocation.js';
import { printJson } from '../output.js';
import { printPlan } from './plan-report.js';

export async function runPlan(invocation: Invocation): Promise<number> {
  const result = await plan({ ...optionsOf(invocation), source: invocation.args[0] });
  if (invocation.settings.json) printJson(result);
  else printPlan(result);
  return EXIT.ok;
}
