import { Module, type DynamicModule, type INestApplicationContext, type Type } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { AsyncMicroserviceOptions } from '@nestjs/microservices';
import { QueueServer } from '#queue/nest';
import { abortable, AbortError, Lifetime, ShutdownTimeoutError } from '#runtime';
import type { Context } from '../context.js';
import { PlatformModule } from './platform.module.js';
import type { PlatformOptions } from './platform.options.js';
import { PlatformService } from './platform.service.js';
import { QuietStart } from './quiet-start.js';

export type Modules = (Type | DynamicModule)[];

/** Well inside the 30 seconds that Kubernetes and Container Apps allow. */
const SHUTDOWN_MS = 19_000;

@Module({})
class AppModule {}

/** A Nest application of ours: some modules on the platform, receiving from the queues that they handle. */
export class Application {
  private stopped?: Promise<void>;

  private constructor(
    private readonly nest: INestApplicationContext,
    readonly lifetime: Lifetime,
  ) {}

  /** Resolves once Cosmos DB has answered and every hook has run. If that fails, nothing is left open. */
  static async start(modules: Modules, options: PlatformOptions): Promise<Application> {
    const lifetime = new Lifetime(options.signal);
    let app: Application | undefined;
    try {
      const root = {
        module: AppModule,
        imports: [await PlatformModule.forRoot(options, lifetime), ...modules],
      };
      return await QuietStart.run(async () => {
        if (options.http) {
          const nest = await (await import('../http/index.js')).createHttpApplication(root);
          app = new Application(nest, lifetime);
          nest.connectMicroservice({ strategy: nest.get(QueueServer) });
          await nest.init();
          await nest.startAllMicroservices();
        } else {
          const nest = await NestFactory.createMicroservice<AsyncMicroserviceOptions>(root, {
            useFactory: (strategy: QueueServer) => ({ strategy }),
            inject: [QueueServer],
            abortOnError: false,
          });
          app = new Application(nest, lifetime);
          await nest.listen();
        }
        return app;
      });
    } catch (error) {
      lifetime.end();
      await app?.stop();
      throw error;
    }
  }

  get<T>(token: Type<T> | (abstract new (...args: never[]) => T)): T {
    return this.nest.get(token);
  }

  /**
   * Runs `work` until it ends or the application is told to stop, and then stops. Throws a fatal error.
   *
   * @param last Runs once the workers have finished, while the connections are still open.
   */
  async run(work: () => Promise<unknown>, last?: () => Promise<void>): Promise<void> {
    await this.lifetime.attend(work());
    await (this.stopped ??= this.shutDown(last));
    this.lifetime.throwIfFailed();
  }

  /** Settles the messages in hand, and then runs the shutdown hooks. */
  stop(): Promise<void> {
    return (this.stopped ??= this.shutDown());
  }

  private async shutDown(last?: () => Promise<void>): Promise<void> {
    this.lifetime.end();
    const late = new AbortController();
    const timer = setTimeout(
      () => late.abort(this.lifetime.failure ?? new ShutdownTimeoutError()),
      SHUTDOWN_MS,
    );
    try {
      const drained = this.get(QueueServer)
        .close()
        .then(() => (this.lifetime.failure ? undefined : last?.()));
      await abortable(
        drained.finally(() => this.nest.close()),
        late.signal,
      );
    } finally {
      clearTimeout(timer);
      await this.get(PlatformService).onApplicationShutdown();
    }
  }
}

export interface ServiceContext extends Context, Pick<PlatformOptions, 'source' | 'onListening'> {}

/** Runs a service on Service Bus, with probes and metrics, until the context's signal aborts. */
export async function runService(name: string, modules: Modules, context: ServiceContext): Promise<void> {
  const { logger } = context;
  const onListening = (url: string): void => {
    logger.info(`The ${name} is listening`, { url });
    context.onListening?.(url);
  };
  try {
    const app = await Application.start(modules, {
      ...context,
      role: 'service',
      via: 'service-bus',
      http: true,
      onListening,
    });
    await app.run(() => app.lifetime.ended());
  } catch (error) {
    if (!(error instanceof AbortError)) throw error;
  }
  logger.info(`The ${name} has stopped`);
}
