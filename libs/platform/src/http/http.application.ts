import { Global, Module, type DynamicModule, type INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter, type NestExpressApplication } from '@nestjs/platform-express';
import { MetricsService } from './metrics.service.js';
import { ProbesController } from './probes.controller.js';

@Global()
@Module({ controllers: [ProbesController], providers: [MetricsService], exports: [MetricsService] })
class ProbesModule {}

/** The root module with the probes and metrics, on Express. It does not listen yet. */
export async function createHttpApplication(root: DynamicModule): Promise<INestApplication> {
  const app = await NestFactory.create<NestExpressApplication>(
    { ...root, imports: [ProbesModule, ...(root.imports ?? [])] },
    new ExpressAdapter(),
    { abortOnError: false, bodyParser: false, forceCloseConnections: true },
  );
  app.disable('x-powered-by');
  app.disable('etag');
  return app;
}
