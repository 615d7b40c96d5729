import type { BulkWriter } from '#cosmos';
import { Reconciler, Tracker, type JobRepository } from '#jobs';
import { Loader } from '#loader';
import { Writer } from './container.js';
import { REQUEST_TIMEOUT_MS } from './simulation.js';
import type { Connections, World } from './world.js';

/* The ingester and the tracker, wired and stopped as their applications do it. */

export interface ServiceParts extends Connections {
  repositoryAt: () => JobRepository;
  onFatal: (error: Error) => void;
}

export interface Service {
  stop(): Promise<void>;
}

export function startIngester({ simulation, container, source }: World, parts: ServiceParts): Service {
  const loader = new Loader({
    ...parts,
    name: parts.process.name,
    openWriter: () =>
      simulation.request(() => new Writer(simulation, container, parts.process) as unknown as BulkWriter),
    sources: source,
    requestTimeoutMs: REQUEST_TIMEOUT_MS,
    concurrency: simulation.dice.pick([undefined, 1, 2]),
  });
  loader.start();
  const consumer = parts.broker.consume('files', (body, delivery) => loader.take(body, delivery), {
    capacity: () => loader.capacity(),
  });
  return {
    async stop() {
      loader.leave();
      await consumer.stop();
      await loader.close();
    },
  };
}

export function startTracker(parts: ServiceParts): Service & { tracker: Tracker } {
  const tracker = new Tracker(parts);
  const findRepositories = (): Promise<JobRepository[]> => Promise.resolve([parts.repository]);
  const reconciler = new Reconciler({ ...parts, tracker, findRepositories });
  reconciler.start();
  const consumer = parts.broker.consume('events', (body, delivery) => tracker.take(body, delivery), {
    capacity: () => tracker.capacity(),
  });
  return {
    tracker,
    async stop() {
      reconciler.stop();
      tracker.leave();
      await consumer.stop();
      await tracker.close();
    },
  };
}
