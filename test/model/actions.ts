import { control, forget, retryDeadLetters, scan, showStatus, watch, type ScanRequest } from './commands.js';
import type { Fleet } from './fleet.js';
import type { Process } from './scheduler.js';
import { REQUEST_TIMEOUT_MS } from './simulation.js';
import type { World } from './world.js';

const NAMES = ['a', 'b', 'c', 'd', 'e'].map((name) => `${name}.jsonl`);
const FLOOD_FILES = 210;
/** By then a worker that cannot renew its lease has stopped, and its writes have landed. */
const LEASE_OVER_MS = 4 * REQUEST_TIMEOUT_MS;
/** A container is not deleted and made again in less. */
const CREATION_MS = 2000;

/** It does something, and says what. Undefined where it does not apply. */
type Action = () => string | undefined;

/** What operators, the source's owners and bad luck do. */
export class Actions {
  /** Whether a scan that begins a run splits large files. */
  private readonly splits: number;

  constructor(
    private readonly world: World,
    private readonly fleet: Fleet,
  ) {
    this.splits = world.simulation.dice.pick([0, 0.5, 1]);
  }

  readonly write: Action = () => {
    const { simulation, source } = this.world;
    const broken = simulation.chance(0.12);
    const { file, rows } = source.write(simulation.dice.pick(NAMES), broken);
    return `write ${file.name} ${file.version}: ${rows.length} records${broken ? ', broken' : ''}`;
  };

  /** Enough for a listing of several pages. It is slow, and so it is rare. */
  readonly flood: Action = () => {
    const { simulation, source } = this.world;
    if (source.files.size > NAMES.length || simulation.chance(0.9)) return undefined;
    for (let number = 0; number < FLOOD_FILES; number++) source.writeEmpty(`empty-${number}.jsonl`);
    return `write ${FLOOD_FILES} empty files`;
  };

  readonly putBack: Action = () => {
    const { simulation, source } = this.world;
    const old = [...source.versions.values()]
      .flat()
      .filter((content) => source.files.get(content.file.name) !== content);
    if (old.length === 0) return undefined;
    const content = simulation.dice.pick(old);
    source.files.set(content.file.name, content);
    return `put back ${content.file.name} ${content.file.version}`;
  };

  readonly remove: Action = () => {
    const { simulation, source } = this.world;
    const name = simulation.dice.pick([...source.files.keys()]);
    return source.files.size > 1 && source.files.delete(name) ? `remove ${name}` : undefined;
  };

  readonly forbid: Action = () => {
    const { simulation, source } = this.world;
    const [name, ms] = [simulation.dice.pick([...source.files.keys()]), simulation.between(500, 15_000)];
    source.forbidden.add(name);
    simulation.after(ms, undefined, () => source.forbidden.delete(name));
    return `forbid ${name} for ${ms} ms`;
  };

  readonly lockContainer: Action = () => {
    const { simulation, container } = this.world;
    const ms = simulation.between(500, 15_000);
    container.lockedUntil = simulation.now + ms;
    return `refuse access to the container for ${ms} ms`;
  };

  readonly scan: Action = () => this.startScan('reopen');
  readonly restart: Action = () => this.startScan('restart');

  readonly import: Action = () => {
    const request = this.request(this.world.simulation.chance(0.2) ? 'restart' : 'reopen');
    return `${this.fleet.startImport(request).name}: ${request.kind}${request.split ? ' --split' : ''}`;
  };

  readonly watch: Action = () => {
    const { world, fleet } = this;
    if (fleet.running('watcher').length > 1) return undefined;
    const [{ split }, everyMs] = [this.request('watch'), world.simulation.between(1000, 8000)];
    const { name } = fleet.start('watcher', (parts) => watch(world, parts, split, everyMs));
    return `${name}: every ${everyMs} ms${split ? ' --split' : ''}`;
  };

  readonly pause: Action = () => this.startControl('pause');
  readonly resume: Action = () => this.startControl('run');
  readonly cancel: Action = () => this.startControl('cancel');

  readonly retry: Action = () => {
    const { world, fleet } = this;
    if (world.bus.files.deadLetters.size === 0) return undefined;
    return fleet.start(
      'dlq-retry',
      (parts) => retryDeadLetters(world, parts),
      () => fleet.reopenImports(),
    ).name;
  };

  readonly status: Action = () => this.fleet.start('status', (parts) => showStatus(this.world, parts)).name;

  readonly forget: Action = () => this.fleet.start('forget', (parts) => forget(this.world, parts)).name;

  /** Without the status nothing can make a new job wait for the old one's workers, so whoever deletes it must. */
  readonly deleteStatus: Action = () => {
    const { world } = this;
    const { job } = world.status;
    if (!job) return undefined;
    world.statusDueAt =
      world.simulation.now + (Object.keys(job.workers).length > 0 ? LEASE_OVER_MS : CREATION_MS);
    world.status.delete();
    world.oracle.removed();
    return `delete the status container; ${this.scan()}`;
  };

  readonly kill: Action = () => {
    const process = this.victim();
    this.fleet.kill(process);
    return `kill ${process.name}`;
  };

  readonly terminate: Action = () => {
    const process = this.victim();
    this.fleet.terminate(process);
    return `SIGTERM ${process.name}`;
  };

  readonly freeze: Action = () => {
    const { simulation } = this.world;
    const [process, ms] = [this.victim(), simulation.between(1000, 90_000)];
    process.frozenUntil = simulation.now + ms;
    return `freeze ${process.name} for ${ms} ms`;
  };

  readonly cutOff: Action = () => {
    const { simulation } = this.world;
    const [process, ms] = [this.victim(), simulation.between(1000, 90_000)];
    process.cutOffUntil = simulation.now + ms;
    return `cut ${process.name} off from the status container for ${ms} ms`;
  };

  readonly expire: Action = () => {
    const name = this.world.simulation.dice.pick(['files', 'events'] as const);
    this.world.bus[name].expireOne();
    return `expire a message of ${name}`;
  };

  readonly stray: Action = () => {
    const { simulation } = this.world;
    const [kind, sameName] = [simulation.dice.pick(['ingester', 'tracker'] as const), simulation.chance(0.6)];
    if (this.fleet.running(`stray-${kind}`).length > 0) return undefined;
    return `${this.fleet.startStray(kind, sameName).name}: another account${sameName ? ' of the same name' : ''}`;
  };

  /** A process that is writing is the likeliest. */
  private victim(): Process {
    const { simulation, status } = this.world;
    const writing = this.fleet.running().filter((process) => status.workers.includes(process));
    return simulation.dice.pick(
      writing.length > 0 && simulation.chance(0.5) ? writing : this.fleet.running(),
    );
  }

  private request(kind: ScanRequest['kind']): ScanRequest {
    return { kind, watch: false, split: this.world.simulation.chance(this.splits) };
  }

  private startScan(kind: ScanRequest['kind']): string {
    const request = this.request(kind);
    const { name } = this.fleet.start('scan', (parts) => scan(this.world, parts, request));
    return `${name}: ${kind}${request.split ? ' --split' : ''}`;
  }

  private startControl(to: 'run' | 'pause' | 'cancel'): string {
    const { world, fleet } = this;
    const ended = to === 'run' ? (): void => fleet.reopenImports() : undefined;
    return fleet.start(to === 'run' ? 'resume' : to, (parts) => control(world, parts, to), ended).name;
  }
}

export type ActionName = keyof Actions;

/** How often each action is chosen, in a run that has it at all. */
export const WEIGHTS: Record<ActionName, number> = {
  ...{ write: 8, putBack: 4, remove: 2, forbid: 3, flood: 1, lockContainer: 1 },
  ...{ scan: 8, restart: 2, import: 3, watch: 3 },
  ...{ pause: 3, resume: 3, cancel: 2, retry: 4, status: 4, forget: 2, deleteStatus: 1 },
  ...{ kill: 4, terminate: 4, freeze: 4, cutOff: 3, expire: 2, stray: 1 },
};
