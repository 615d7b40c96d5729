import { CommanderError } from 'commander';
import { messageOf, UsageError, type Logger } from '#runtime';
import { resolveSettings, type CommandName, type Settings } from '#settings';
import type { Context } from '../context.js';
import { readCommandLine } from './command-line.js';
import { tuneEngine } from './engine.js';
import { EXIT, shutdownSignal } from './signals.js';
import { printJson, StandardStreams, stderrLogger } from './streams.js';

/** What a command is given. */
export interface Invocation extends Context {
  args: string[];
  streams: StandardStreams;
}

/** One run of a command line, from its arguments to its exit code. */
export class Program {
  private readonly streams = new StandardStreams();
  private logger: Logger = stderrLogger('warn', 'text');

  constructor(readonly argv: string[]) {}

  /** Reads the flags and the environment. */
  parse(argv = this.argv): Invocation & { command: CommandName } {
    const { command, args, flags } = readCommandLine(argv);
    const settings = resolveSettings(command, flags, process.env);
    const isService = command === 'ingester' || command === 'tracker' || settings.watch !== undefined;
    return { command, ...this.invocation(args, settings, isService ? 'json' : 'text') };
  }

  invocation(args: string[], settings: Settings, logFormat: 'json' | 'text'): Invocation {
    this.logger = stderrLogger(settings.logLevel, logFormat);
    return { args, settings, logger: this.logger, streams: this.streams };
  }

  /** Runs `main`, reports what it throws, and ends the process. */
  async run(main: () => Promise<number>): Promise<never> {
    tuneEngine();
    const { streams } = this;
    let code = await main().catch((error: unknown) => this.report(error));
    await streams.flush();
    if (streams.failed.aborted) {
      this.logger.error(`Cannot write to standard output: ${messageOf(streams.failed.reason)}`);
      code = EXIT.failed;
      await streams.flush();
    }
    process.exit(code);
  }

  private report(error: unknown): number {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage;
    for (const line of messageOf(error).split('\n')) this.logger.error(line);
    this.logger.debug(messageOf((error as Error).stack));
    if (this.argv.includes('--json')) printJson({ error: messageOf(error) });
    return error instanceof UsageError ? EXIT.usage : EXIT.failed;
  }
}

/** For a command that stops in good order: on SIGTERM, on Ctrl-C, or when its results cannot be written. */
export function stopSignal({ streams }: Invocation): AbortSignal {
  return shutdownSignal(streams.failed);
}

/** A service's `main.ts`: runs it with the flags and variables of its command, until it is told to stop. */
export function bootstrap(
  command: CommandName,
  run: (invocation: Invocation) => Promise<void>,
): Promise<never> {
  const program = new Program(process.argv.slice(2));
  return program.run(async () => {
    const invocation = program.parse([command, ...program.argv]);
    await run({ ...invocation, signal: stopSignal(invocation) });
    return EXIT.ok;
  });
}
