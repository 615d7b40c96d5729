import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import type { Logger } from '#runtime';
import { startAzurite, startCosmos, startServiceBus } from '#sandbox';
import type { Settings } from '#settings';

export const SAMPLES = join(dirname(createRequire(import.meta.url).resolve('#package')), 'samples');

/** What Microsoft publishes for its emulators, so that the same settings reach them or the sandbox. */
const EMULATOR_KEYS = {
  cosmos: 'C2y6yDjf5/R+ob0N8A7Cgv30VRDJIWEHLM+4QDU5DE2nQ9nDuVTqobD4b8mGGyPMbIZnqyMsEcaGQy67XIw/Jw==',
  bus: 'SAS_KEY_VALUE',
};

export interface LocalServers {
  /** The variables that reach them. Storage is missing where Azurite is not installed. */
  env: Record<string, string>;
  close(): Promise<void>;
}

/** A server without an address of its own gets a free port on loopback and a random key. */
export async function startLocalServers(
  logger: Logger,
  { cosmosListen, busListen }: Partial<Settings> = {},
): Promise<LocalServers> {
  const [cosmos, bus, storage] = await Promise.all([
    startCosmos(cosmosListen && { ...cosmosListen, key: EMULATOR_KEYS.cosmos }),
    startServiceBus({ logger, ...(busListen && { ...busListen, key: EMULATOR_KEYS.bus }) }),
    startAzurite(),
  ]);
  return {
    env: {
      COSMOS_ENDPOINT: cosmos.endpoint,
      COSMOS_KEY: cosmos.key,
      SERVICEBUS_CONNECTION_STRING: bus.connectionString,
      ...(storage && { AZURE_STORAGE_CONNECTION_STRING: storage.connectionString }),
    },
    async close() {
      await Promise.all([cosmos.close(), bus.close(), storage?.close()]);
    },
  };
}
