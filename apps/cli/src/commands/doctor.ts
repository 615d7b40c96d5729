import { doctor, type Check } from '#library';
import { EXIT, optionsOf, type Invocation } from '../invocation.js';
import { printJson, printLine, printTable } from '../output.js';

function rowsOf({ status, name, detail, fix }: Check): string[][] {
  const lines = [...detail.split('\n'), ...(fix ? `Fix: ${fix}`.split('\n') : [])];
  return lines.map((line, index) => (index === 0 ? [status, name, line] : ['', '', line]));
}

export async function runDoctor(invocation: Invocation): Promise<number> {
  const { ok, checks } = await doctor({ ...optionsOf(invocation), source: invocation.args[0] });
  if (invocation.settings.json) {
    printJson({ ok, checks });
  } else {
    const failed = checks.filter(({ status }) => status === 'failed').length;
    printTable(checks.flatMap(rowsOf));
    printLine();
    printLine(ok ? 'No check failed.' : `${failed} of ${checks.length} checks failed.`);
  }
  return ok ? EXIT.ok : EXIT.failed;
}
