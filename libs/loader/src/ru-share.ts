import type { Heartbeat } from '#contracts';

type Usage = Pick<Heartbeat, 'worker' | 'capped' | 'ruPerSecond'>;

/**
 * One worker's part of a job's RU cap. Each worker computes its own from the same heartbeats: those that the
 * cap holds back divide what the others leave.
 */
export function ruShare(cap: number, worker: string, heartbeats: readonly Usage[]): number {
  const others = heartbeats.filter((heartbeat) => heartbeat.worker !== worker);
  const even = cap / (others.length + 1);
  const content = others.filter((other) => !other.capped);
  const left = cap - content.reduce((sum, other) => sum + Math.min(even, other.ruPerSecond), 0);
  return left / (others.length - content.length + 1);
}
