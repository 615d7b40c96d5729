import {
  parseServiceBusConnectionString,
  ServiceBusAdministrationClient,
  ServiceBusClient,
} from '@azure/service-bus';
import { messageOf, UsageError, type AccessToken, type TokenCredential } from '#runtime';
import type { ServiceBusOptions } from './options.js';

const TOKEN_MARGIN_MS = 5 * 60_000;

export interface Clients {
  createClient: () => ServiceBusClient;
  admin: ServiceBusAdministrationClient;
}

/** The SDK's own retries are off: ours know which faults pass, and how long a lock lasts. */
export function createClients(options: ServiceBusOptions, timeoutInMs: number): Clients {
  const { connectionString, namespace } = options;
  const sdk = { retryOptions: { maxRetries: 0, timeoutInMs } };
  if (connectionString) {
    try {
      parseServiceBusConnectionString(connectionString);
      return {
        createClient: () => new ServiceBusClient(connectionString, sdk),
        admin: new ServiceBusAdministrationClient(connectionString, sdk),
      };
    } catch (error) {
      const cause = messageOf(error).replaceAll(connectionString, '***');
      throw new UsageError(`SERVICEBUS_CONNECTION_STRING is not valid: ${cause}`);
    }
  }
  if (!namespace) throw new UsageError('Set SERVICEBUS_CONNECTION_STRING or SERVICEBUS_NAMESPACE.');
  const name = namespace.replace(/^\w+:\/\/|\/$/g, '');
  const host = /[.:]/.test(name) ? name : `${name}.servicebus.windows.net`;
  const credential = cached(options.credential);
  return {
    createClient: () => new ServiceBusClient(host, credential, sdk),
    admin: new ServiceBusAdministrationClient(host, credential, sdk),
  };
}

/** The SDK asks for a token for every link, and some credentials start a process for each. There is one scope. */
function cached(credential: TokenCredential): TokenCredential {
  let token: AccessToken | null = null;
  return {
    async getToken(scopes, options) {
      if (!token || token.expiresOnTimestamp - Date.now() < TOKEN_MARGIN_MS) {
        token = await credential.getToken(scopes, options);
      }
      return token;
    },
  };
}
