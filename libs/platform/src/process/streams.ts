import { setImmediate } from 'node:timers/promises';
import { createLogger, printable, type Logger, type LogOptions } from '#runtime';

/* Results go to stdout through here. Whatever came from a file or a service stays text. */

export const CLEAR_LINE = '\r\u001b[K';

export function printLine(line = ''): void {
  process.stdout.write(`${printable(line)}\n`);
}

export function printJson(value: unknown): void {
  printLine(JSON.stringify(value));
}

/** On a terminal, a sentence takes the place of the progress bar, which is then drawn again below it. */
export function stderrLogger(level: LogOptions['level'], format: LogOptions['format']): Logger {
  const prefix = format === 'text' && process.stderr.isTTY ? CLEAR_LINE : '';
  return createLogger({ level, format, write: (line) => process.stderr.write(prefix + line) });
}

/** Watches stdout and stderr for errors. Nobody need be reading either, but results that cannot be written are a failure. */
export class StandardStreams {
  private readonly closing = new AbortController();
  private readonly failing = new AbortController();
  /** Aborts when stdout takes no more, as when `head` has had enough. */
  readonly closed = this.closing.signal;
  /** Aborts, with the cause, when that is for any other reason than a closed pipe. */
  readonly failed = this.failing.signal;

  constructor() {
    process.stderr.on('error', () => undefined);
    process.stdout.on('error', (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EPIPE' && error.code !== 'ECONNRESET') this.failing.abort(error);
      this.closing.abort();
    });
  }

  /** Resolves once what was written has left the process, or has failed to. Output to a pipe is asynchronous. */
  async flush(): Promise<void> {
    for (const stream of [process.stdout, process.stderr]) {
      if (stream.writableLength > 0) await new Promise((resolve) => stream.write('', resolve));
    }
    await setImmediate();
  }

  /** For long output: resolves to whether stdout can take more, once that is known. */
  async drained(): Promise<boolean> {
    if (process.stdout.writableNeedDrain && !this.closed.aborted)
      await new Promise((resolve) => process.stdout.write('', resolve));
    return !this.closed.aborted;
  }
}
