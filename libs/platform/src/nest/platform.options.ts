import type { QueueAddress } from '#contracts';
import type { CosmosAccount } from '#jobs';
import type { Broker } from '#queue';
import type { Sources } from '#sources';
import type { Role } from '../connect.js';
import type { Context } from '../context.js';

export const PLATFORM_OPTIONS = Symbol('PlatformOptions');
/** The `AbortController` that aborts when the connections are closed. */
export const CLOSING = Symbol('Closing');

export interface Connections {
  account: CosmosAccount;
  broker: Broker;
  sources: Sources;
  /** Which queue `broker` serves. */
  queue: QueueAddress;
}

export interface PlatformOptions extends Context {
  role: Role;
  via: QueueAddress['kind'];
  /** What it reads, where that is known beforehand. */
  source?: string;
  /** Serve the probes, the metrics and the modules' controllers on `host` and `port`. */
  http?: boolean;
  /** Called as soon as it serves, which is before its dependencies are reached. */
  onListening?: (url: string) => void;
  /** In place of the one that the settings give. Whoever made it closes it. */
  broker?: Broker;
  /** In place of all that the settings give. Whoever made them closes them. */
  connections?: Connections;
}
