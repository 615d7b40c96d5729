import { JobView } from '#jobs';
import { sleep } from '#runtime';
import { Actions, WEIGHTS, type ActionName } from './actions.js';
import { Fleet } from './fleet.js';
import { MOST_STALE_MS, Simulation } from './simulation.js';
import { JOB, World } from './world.js';

/** Time for leases and locks to run out, and for the work itself. */
const END_MS = 240_000;
/** A message whose job cannot be found is passed around for ten minutes. */
const DRAIN_MS = 720_000;
/** A job must stay as it is for this long to count as being at rest. */
const REST_MS = MOST_STALE_MS + 10_000;
/** Many times what a run takes, unless work breeds more work. */
const MOST_EVENTS = 500_000;
const COMMANDS = ['scan', 'pause', 'resume', 'cancel', 'dlq-retry', 'status', 'forget'];

export interface RunOptions {
  /** Ids also repeat across files and ranges, so that their order matters. */
  sharedIds?: boolean;
  /** Choose among these actions alone. */
  actions?: ActionName[];
  verbose?: boolean;
}

export interface RunResult {
  /** Undefined when all was right. */
  violation?: string;
  trace: string[];
  /** How the job ended. */
  state: string;
  events: number;
}

/** One run: random actions under faults, then calm, in which the job must come to its right end by itself. */
class Run {
  state = 'none';
  private readonly fleet: Fleet;
  private readonly actions: Actions;

  constructor(
    private readonly world: World,
    private readonly only?: ActionName[],
  ) {
    this.fleet = new Fleet(world);
    this.actions = new Actions(world, this.fleet);
  }

  async direct(): Promise<void> {
    const { world, fleet } = this;
    const { simulation, oracle } = world;
    for (let count = simulation.between(1, 3); count > 0; count--) fleet.startService('ingester');
    for (let count = simulation.between(1, 2); count > 0; count--) fleet.startService('tracker');
    await this.actAtRandom();
    await this.until('The commands have not ended', () => fleet.running(...COMMANDS).length === 0, DRAIN_MS);
    if (oracle.control && oracle.control !== 'run' && simulation.chance(0.6)) this.act('resume');
    await sleep(simulation.between(0, 10_000));

    simulation.note('the faults stop');
    simulation.faults.clear();
    world.container.paceMs = 30;
    await this.untilAtRest();
    if (fleet.isStranded()) {
      this.act('import');
      await this.untilAtRest();
    }
    await this.check();
  }

  private act(name: ActionName): void {
    const text = this.actions[name]();
    if (text) this.world.simulation.note(text);
  }

  private async actAtRandom(): Promise<void> {
    const { simulation } = this.world;
    const { dice } = simulation;
    const all = Object.keys(WEIGHTS) as ActionName[];
    const names =
      this.only ?? all.filter((name) => name === 'write' || name === 'scan' || simulation.chance(0.5));
    const choices = names.flatMap((name) => Array<ActionName>(WEIGHTS[name]).fill(name));
    for (let count = simulation.between(1, 4); count > 0; count--) this.act('write');
    this.act(dice.pick(['scan' as const, ...names.filter((name) => name === 'watch' || name === 'import')]));
    for (let count = simulation.between(3, 25); count > 0; count--) {
      await sleep(simulation.between(0, dice.pick([100, 2000, 6000, 20_000])));
      this.act(dice.pick(choices));
    }
  }

  private async untilAtRest(): Promise<void> {
    const { world, fleet } = this;
    const { simulation, status, bus } = world;
    const hindered = (): boolean =>
      world.source.forbidden.size > 0 ||
      simulation.now < Math.max(world.statusDueAt, world.container.lockedUntil) ||
      fleet
        .running()
        .some(({ frozenUntil, cutOffUntil }) => Math.max(frozenUntil, cutOffUntil) > simulation.now);
    await this.until('A process is still frozen', () => !hindered());
    let last = { job: status.job, at: simulation.now };
    const isAtRest = (): boolean => {
      const { job } = status;
      if (job !== last.job) last = { job, at: simulation.now };
      const abandoned =
        job?.queue.kind === 'import' && !fleet.running('import').some(({ name }) => name === job.queue.name);
      const stopped = job?.control === 'pause' && Object.keys(job.workers).length === 0;
      const idle = fleet.running(...COMMANDS, ...(stopped ? [] : ['import'])).length === 0;
      return (!job?.open || stopped || abandoned) && idle && simulation.now - last.at > REST_MS;
    };
    await this.until('The job has not ended', isAtRest);
    const isDrained = (): boolean => bus.files.messages.size + bus.events.messages.size === 0;
    if (isDrained()) return;
    await this.until('The queues have not drained', isDrained, DRAIN_MS);
    last.at = simulation.now;
    await this.until('The job has not ended', isAtRest);
  }

  private async check(): Promise<void> {
    const { world, fleet } = this;
    const { simulation, source, status, oracle } = world;
    // A watcher's passes write nothing where they find no change, but vouch for the source all the same.
    if (fleet.running('watcher').length > 0 && oracle.control)
      oracle.scanned({ contents: [...source.files.values()], beganAt: 0, kind: 'watch', watch: true });
    const view = status.exists
      ? await JobView.open(world.connect(simulation.current!).repository, JOB)
      : undefined;
    if (view) this.state = view.job.forgotten ? 'forgotten' : view.summary().state;
    oracle.checkEnd(view);
  }

  private async until(otherwise: string, holds: () => boolean, limitMs = END_MS): Promise<void> {
    const { simulation } = this.world;
    for (const deadline = simulation.now + limitMs; !holds(); await sleep(1000)) {
      if (simulation.events > MOST_EVENTS) simulation.violate('The processes keep each other busy.');
      if (simulation.now > deadline) simulation.violate(`${otherwise} after ${limitMs / 1000} s.`);
    }
  }
}

export async function runSeed(seed: number, options: RunOptions = {}): Promise<RunResult> {
  const simulation = new Simulation(seed, options.verbose);
  const run = new Run(new World(simulation, options.sharedIds ?? false), options.actions);
  const director = simulation.spawn('director', () =>
    run.direct().catch((error: Error) => simulation.violate(String(error.stack))),
  );
  await simulation.run(simulation.dice.next, () => !director.alive || simulation.violation !== undefined);
  const { violation, trace, events } = simulation;
  return { violation, trace, events, state: run.state };
}

export function describeFailure(seed: number, { violation, trace }: RunResult): string {
  return [`Seed ${seed}: ${violation}`, ...trace].join('\n');
}
