import { Global, Module, type DynamicModule, type Provider } from '@nestjs/common';
import { CosmosAccount, Dispatcher } from '#jobs';
import { Broker, MemoryBroker } from '#queue';
import { QueueServer } from '#queue/nest';
import { AccessError, Lifetime, Logger } from '#runtime';
import { Sources } from '#sources';
import { createAccount, openBroker, openSources, queueOf } from '../connect.js';
import { CLOSING, PLATFORM_OPTIONS, type Connections, type PlatformOptions } from './platform.options.js';
import { PlatformService } from './platform.service.js';

/** Checks the settings, but does not touch the network. */
async function createConnections(options: PlatformOptions, closed: AbortSignal): Promise<Connections> {
  const { logger, role, via, source } = options;
  const sources = openSources({ ...options, signal: closed }, source);
  const account = createAccount(options, role);
  const broker = options.broker ?? (via === 'import' ? new MemoryBroker(logger) : await openBroker(options));
  return { account, broker, sources, queue: queueOf(via, options.settings) };
}

/** What the modules of one application share: the settings, the logger and the connections. */
@Global()
@Module({})
export class PlatformModule {
  /** Wrong settings are thrown from here, because Nest goes on building other providers after a factory has failed. */
  static async forRoot(options: PlatformOptions, lifetime: Lifetime): Promise<DynamicModule> {
    const closing = new AbortController();
    const connections = options.connections ?? (await createConnections(options, closing.signal));
    const providers: Provider[] = [
      { provide: PLATFORM_OPTIONS, useValue: options },
      { provide: CLOSING, useValue: closing },
      { provide: Logger, useValue: options.logger },
      { provide: Lifetime, useValue: lifetime },
      { provide: Dispatcher, useValue: new Dispatcher(connections.broker, connections.queue) },
      { provide: CosmosAccount, useValue: connections.account },
      { provide: Broker, useValue: connections.broker },
      { provide: Sources, useValue: connections.sources },
      {
        provide: QueueServer,
        // A missing queue is waited for; refused credentials are fatal.
        useFactory: (broker: Broker) =>
          new QueueServer(broker, (error) => error instanceof AccessError && lifetime.fail(error)),
        inject: [Broker],
      },
      PlatformService,
    ];
    return { module: PlatformModule, providers, exports: providers };
  }
}
