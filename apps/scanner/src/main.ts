import { bootstrap, printJson } from '#platform/process';
import { AbortError } from '#runtime';
import { runScanner } from './scanner.application.js';

await bootstrap('scan', async (invocation) => {
  const { args, settings } = invocation;
  let scans = 0;
  try {
    const onScan = (result: object): unknown => scans++ === 0 && printJson(result);
    const { error } = await runScanner({ ...invocation, source: args[0], onScan });
    if (error && !settings.watch) throw new Error(error);
  } catch (error) {
    if (!(settings.watch && error instanceof AbortError)) throw error;
  }
});
