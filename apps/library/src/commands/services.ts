import type { Context } from '#platform';
import type { ScanOptions, ScanResult, ServingOptions } from '../types.js';

export async function scan(
  context: Context,
  { source, onScan, onListening }: ScanOptions,
): Promise<ScanResult> {
  return (await import('#scanner')).runScanner({ ...context, source, onScan, onListening });
}

export async function runIngester(context: Context, { onListening }: ServingOptions): Promise<void> {
  return (await import('#ingester')).runIngester({ ...context, onListening });
}

export async function runTracker(context: Context, { onListening }: ServingOptions): Promise<void> {
  return (await import('#tracker')).runTracker({ ...context, onListening });
}
