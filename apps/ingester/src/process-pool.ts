import { fork, type ChildProcess } from 'node:child_process';
import { createInterface } from 'node:readline';
import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { PLATFORM_OPTIONS, PlatformService, type PlatformOptions } from '#platform/nest';
import { Broker, serveBroker } from '#queue';
import { AccessError, Lifetime, Logger, UsageError } from '#runtime';
import type { ChildMessage, ParentMessage } from './child-protocol.js';
import type { UsageReport } from './usage.js';

const ERRORS: Record<string, new (message: string) => Error> = { AccessError, UsageError };

/** Node's flags, without those that say which program to run, or that would open the parent's debugging port. */
function childFlags(flags: string[]): string[] {
  const withValue = /^(-e|-p|-pe|--eval|--print|--input-type)$/;
  return flags.filter(
    (flag, index) =>
      !withValue.test(flag) &&
      !withValue.test(flags[index - 1] ?? '') &&
      !/^--(eval|print|input-type|inspect|test|watch)/.test(flag),
  );
}

/** The further ingesters of `--processes`: children that use this process's broker and logger. */
@Injectable()
export class ProcessPool implements OnApplicationBootstrap {
  /** Hears of each child's work, by process id. */
  onUsage?: (pid: number, report: UsageReport) => void;
  private readonly children = new Map<ChildProcess, Promise<unknown>>();
  private stopping = false;

  constructor(
    @Inject(PLATFORM_OPTIONS) private readonly options: PlatformOptions,
    private readonly platform: PlatformService,
    private readonly broker: Broker,
    private readonly lifetime: Lifetime,
    private readonly logger: Logger,
  ) {}

  onApplicationBootstrap(): void {
    for (let count = 1; count < this.options.settings.processes; count++) this.spawn();
    // Any that is left by then has missed the deadline of the shutdown.
    this.platform.closed.addEventListener('abort', () =>
      this.children.forEach((_, child) => child.kill('SIGKILL')),
    );
  }

  stop(): void {
    this.stopping = true;
    for (const child of this.children.keys())
      if (child.connected) child.send({ stop: true } satisfies ParentMessage);
  }

  async exited(): Promise<void> {
    await Promise.all(this.children.values());
  }

  private spawn(): void {
    const { settings, source, via, http = false } = this.options;
    const child = fork(new URL('./child.js', import.meta.url), {
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
      execArgv: childFlags(process.execArgv),
    });
    this.children.set(child, new Promise((resolve) => child.on('close', resolve)));
    serveBroker(this.broker, child);
    child.send({ config: { settings, source, via, reportUsage: http } } satisfies ParentMessage);
    for (const input of [child.stdout!, child.stderr!])
      createInterface({ input }).on('line', (line) => this.logger.warn(line));
    child.on('error', (error) => this.stopping || this.lifetime.fail(error));
    child.on('message', ({ usage, log, fatal }: ChildMessage) => {
      if (usage) this.onUsage?.(child.pid!, usage);
      if (log) this.logger[log.level](log.message, log.fields);
      if (fatal) this.lifetime.fail(new (ERRORS[fatal.name] ?? Error)(fatal.message));
    });
    child.on('close', (code, signal) => {
      this.children.delete(child);
      this.onUsage?.(child.pid!, { jobs: [], writeSeconds: [] });
      if (this.stopping || this.lifetime.signal.aborted) return;
      if (code !== null && code !== 0)
        return this.lifetime.fail(new Error(`An ingester process failed with exit code ${code}.`));
      this.logger.warn(`An ingester process was ended by ${signal ?? 'a signal'}; another takes its place.`);
      this.spawn();
    });
  }
}
