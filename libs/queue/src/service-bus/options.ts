import type { Logger, TokenCredential } from '#runtime';
import type { QueueName } from '../broker.js';

export interface ServiceBusOptions {
  /** Wins over `namespace`. */
  connectionString?: string;
  /** `NAME` or `NAME.servicebus.windows.net`, reached with `credential`. */
  namespace?: string;
  credential: TokenCredential;
  queues: Record<QueueName, string>;
  logger?: Logger;
}
