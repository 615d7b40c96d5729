import * as library from '#library';
import { EXIT, optionsOf, stopSignal, type Invocation } from '../invocation.js';

export async function runIngester(invocation: Invocation): Promise<number> {
  await library.runIngester({ ...optionsOf(invocation), signal: stopSignal(invocation) });
  return EXIT.ok;
}

export async function runTracker(invocation: Invocation): Promise<number> {
  await library.runTracker({ ...optionsOf(invocation), signal: stopSignal(invocation) });
  return EXIT.ok;
}
