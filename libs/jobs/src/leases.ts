import { readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { FORMAT_VERSION, type Job, type Lease } from '#contracts';
import { removeWorker } from './job-transitions.js';
import type { JobRepository } from './repository.js';
import type { Versioned } from './status-container.js';

let machine: string | undefined;

/** The same for processes that can see each other's ids. Containers may share a host name, and yet cannot. */
function machineId(): string | undefined {
  try {
    return (machine ??=
      process.platform === 'linux'
        ? `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${readlinkSync('/proc/self/ns/pid')}`
        : hostname());
  } catch {
    return undefined;
  }
}

export function thisProcess(): Lease['process'] {
  const id = machineId();
  return id === undefined ? undefined : { machine: id, pid: process.pid };
}

function hasDied(owner: Lease['process']): boolean {
  if (!owner || owner.machine !== machineId()) return false;
  try {
    process.kill(owner.pid, 0);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ESRCH';
  }
}

/** The server's times are whole seconds. */
function hasExpired({ value, writtenAt }: Versioned<Lease>, serverTime: number): boolean {
  return serverTime > writtenAt + 1 + value.durationMs / 1000 || hasDied(value.process);
}

/**
 * Takes a worker off its job if it can no longer be writing, and returns the job as it then is. The lease is
 * revoked under its etag, so a worker that has renewed it keeps it, however stale the version that was read.
 */
export async function evictIfExpired(
  repository: JobRepository,
  { job, run }: Job,
  id: string,
): Promise<Job | undefined> {
  const stored = await repository.readLease(job, id);
  if (!stored || stored.value.heartbeat) {
    if (stored && !hasExpired(stored, repository.serverTime)) return undefined;
    const revoked: Lease = { v: FORMAT_VERSION, type: 'worker', id, job, run, durationMs: 0 };
    if (!(await repository.writeLease(revoked, stored?.etag))) return undefined;
  }
  return release(repository, job, id);
}

/** Takes a worker that has stopped writing off its job. */
export async function release(repository: JobRepository, job: string, id: string): Promise<Job | undefined> {
  const released = await repository.update(job, (current) => removeWorker(current, id));
  await repository.removeLease(job, id);
  return released;
}
