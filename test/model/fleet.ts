import { AccessError, abortable, sleep } from '#runtime';
import { scan, type ScanRequest } from './commands.js';
import type { Process } from './scheduler.js';
import { startIngester, startTracker, type ServiceParts } from './services.js';
import { StatusServer } from './status-server.js';
import type { Connections, World } from './world.js';

type Kind = 'ingester' | 'tracker';

interface Member {
  /** It aborts on SIGTERM. */
  ending: AbortController;
  /** Starts the process that takes its place. */
  replace?: () => void;
}

/** The running processes. */
export class Fleet {
  private readonly members = new Map<Process, Member>();
  /** The imports that saw their job end. */
  private readonly finished = new Set<string>();

  constructor(private readonly world: World) {}

  running(...kinds: string[]): Process[] {
    return [...this.members.keys()].filter(
      ({ alive, name }) => alive && (kinds.length === 0 || kinds.includes(name.replace(/-\d+$/, ''))),
    );
  }

  /** Starts a command, or a watcher. */
  start(
    kind: string,
    main: (parts: Connections) => Promise<unknown>,
    replace?: () => void,
    inMs = 0,
  ): Process {
    return this.add(
      kind,
      (process, { signal }) => abortable(main(this.world.connect(process)), signal),
      replace,
      inMs,
    );
  }

  /** Starts a service, which is replaced whenever it ends. */
  startService(kind: Kind, inMs = 0): Process {
    const replace = (): void => void this.startService(kind, this.world.simulation.between(0, 15_000));
    const main = (process: Process, ending: AbortController): Promise<void> =>
      this.serve(kind, partsOf(this.world.connect(process), ending), ending.signal);
    return this.add(kind, main, replace, inMs);
  }

  /** Starts a service that has the queues' address, but another account's. Emulators all have the same name. */
  startStray(kind: Kind, sameName: boolean): Process {
    const { world } = this;
    return this.add(`stray-${kind}`, (process, ending) => {
      const parts = partsOf(
        world.connect(process, 'service-bus', new StatusServer(world.simulation)),
        ending,
      );
      const refuse = (): never => {
        throw new AccessError('This queue carries work for another account.');
      };
      return this.serve(kind, sameName ? parts : { ...parts, repositoryAt: refuse }, ending.signal);
    });
  }

  startImport(request: ScanRequest): Process {
    const { world } = this;
    const { oracle, simulation, status } = world;
    return this.add('import', async (process, ending) => {
      const parts = partsOf(world.connect(process, 'import'), ending);
      const view = await abortable(scan(world, parts, request), ending.signal);
      const [ingester, tracking] = [startIngester(world, parts), startTracker(parts)];
      const job = tracking.tracker.adopt(view);
      try {
        await abortable(job.untilEnded(), ending.signal);
        simulation.note(`${process.name} ends as ${job.summary?.state}`);
        if (job.view.job.control === 'run') this.finished.add(process.name);
        if (job.summary?.state === 'completed' && view.job.listing === status.job?.listing)
          oracle.checkCompleted();
      } finally {
        await ingester.stop();
        await tracking.tracker.untilQuiet();
        await tracking.stop();
      }
    });
  }

  /** Whether the job waits for an `import` that is gone. Nothing but running that again can finish it. */
  isStranded(): boolean {
    const { kind, name = '' } = this.world.status.job?.queue ?? {};
    const running = this.running('import').some((process) => process.name === name);
    return kind === 'import' && !running && !this.finished.has(name) && this.world.oracle.control === 'run';
  }

  /** A command may give more work to the job of an `import` that has ended. */
  reopenImports(): void {
    this.finished.clear();
  }

  kill(process: Process): void {
    process.alive = false;
    this.remove(process);
  }

  terminate(process: Process): void {
    const { ending } = this.members.get(process)!;
    this.world.simulation.after(0, process, () => ending.abort(new Error('SIGTERM')));
  }

  private add(
    kind: string,
    main: (process: Process, ending: AbortController) => Promise<unknown>,
    replace?: () => void,
    inMs = 0,
  ): Process {
    const ending = new AbortController();
    const run = async (process: Process): Promise<void> => {
      await main(process, ending).finally(() => this.remove(process));
    };
    const process = this.world.simulation.spawn(kind, run, inMs);
    this.members.set(process, { ending, replace });
    return process;
  }

  private remove(process: Process): void {
    const member = this.members.get(process);
    this.members.delete(process);
    member?.replace?.();
  }

  private async serve(kind: Kind, parts: ServiceParts, signal: AbortSignal): Promise<void> {
    const service = kind === 'ingester' ? startIngester(this.world, parts) : startTracker(parts);
    await sleep(Infinity, signal);
    await service.stop();
  }
}

function partsOf(connections: Connections, ending: AbortController): ServiceParts {
  return {
    ...connections,
    repositoryAt: () => connections.repository,
    onFatal: (error) => ending.abort(error),
  };
}
