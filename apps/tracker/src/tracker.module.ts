import { Module } from '@nestjs/common';
import { PLATFORM_OPTIONS, type PlatformOptions } from '#platform/nest';
import { Lifetime } from '#runtime';
import { RoundsService } from './rounds.service.js';
import { TrackerController } from './tracker.controller.js';
import { TRACKER_OPTIONS, TrackerService, type TrackerOptions } from './tracker.service.js';

function trackerOptions({ settings }: PlatformOptions, lifetime: Lifetime): TrackerOptions {
  return { statusContainer: settings.statusContainer, database: settings.database, onFatal: lifetime.fail };
}

@Module({
  controllers: [TrackerController],
  providers: [
    { provide: TRACKER_OPTIONS, useFactory: trackerOptions, inject: [PLATFORM_OPTIONS, Lifetime] },
    TrackerService,
    RoundsService,
  ],
  exports: [TRACKER_OPTIONS, TrackerService],
})
export class TrackerModule {}
