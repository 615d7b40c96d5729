import type { CommonOptions } from '#library';
import type { Invocation } from '#platform/process';
import { optionsFrom } from '#settings';

export { EXIT, stopSignal, type Invocation } from '#platform/process';

/** It resolves to its exit code. */
export type Command = (invocation: Invocation) => Promise<number>;

/** What the library needs in order to run with a command line's settings. */
export function optionsOf({ settings, logger }: Invocation): CommonOptions {
  return { ...optionsFrom(settings), logger };
}
