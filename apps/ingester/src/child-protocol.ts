import type { PlatformOptions } from '#platform/nest';
import type { LogFields, LogLevel } from '#runtime';
import type { UsageReport } from './usage.js';

/* What the processes of `--processes` tell each other, besides their use of the broker. */

export interface ChildConfig extends Pick<PlatformOptions, 'settings' | 'source' | 'via'> {
  reportUsage: boolean;
}

export interface ParentMessage {
  config?: ChildConfig;
  stop?: true;
}

export interface ChildMessage {
  usage?: UsageReport;
  log?: { level: LogLevel; message: string; fields?: LogFields };
  fatal?: { name: string; message: string };
}
