import { Module } from '@nestjs/common';
import { PLATFORM_OPTIONS, type PlatformOptions } from '#platform/nest';
import { Lifetime } from '#runtime';
import { IngesterController } from './ingester.controller.js';
import { INGESTER_OPTIONS, IngesterService, type IngesterOptions } from './ingester.service.js';
import { ProcessPool } from './process-pool.js';

function ingesterOptions({ settings }: PlatformOptions, lifetime: Lifetime): IngesterOptions {
  return { writer: settings.writer, concurrency: settings.concurrency, onFatal: lifetime.fail };
}

@Module({
  controllers: [IngesterController],
  providers: [
    { provide: INGESTER_OPTIONS, useFactory: ingesterOptions, inject: [PLATFORM_OPTIONS, Lifetime] },
    IngesterService,
    ProcessPool,
  ],
  exports: [IngesterService, ProcessPool],
})
export class IngesterModule {}
