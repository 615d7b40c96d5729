import { AbortError, scan, type ScanResult } from '#library';
import { formatCount } from '#runtime';
import type { Settings } from '#settings';
import { EXIT, optionsOf, stopSignal, type Invocation } from '../invocation.js';
import { printJson, printLine } from '../output.js';

function print(result: ScanResult, { json }: Settings): void {
  if (json || !process.stdout.isTTY) return printJson(result);
  printLine(`Job ${result.job}: ${formatCount(result.queued)} of ${formatCount(result.files)} files queued.`);
  printLine(`Follow it with: cosmos-ingest status ${result.job} --wait`);
}

export async function runScan(invocation: Invocation): Promise<number> {
  const { args, settings, logger } = invocation;
  let scans = 0;
  try {
    const { error } = await scan({
      ...optionsOf(invocation),
      source: args[0],
      signal: stopSignal(invocation),
      onScan: (result) => scans++ === 0 && print(result, settings),
    });
    if (!error || settings.watch) return EXIT.ok;
    logger.error(error);
    return EXIT.failed;
  } catch (error) {
    if (settings.watch && error instanceof AbortError) return EXIT.ok;
    throw error;
  }
}
