import { Module } from '@nestjs/common';
import { PLATFORM_OPTIONS, type PlatformOptions } from '#platform/nest';
import { TrackerModule } from '../tracker.module.js';
import { AccessPolicy } from './access-policy.js';
import { ApiController } from './api.controller.js';
import { PageController } from './page.controller.js';
import { Watches } from './watches.js';

@Module({
  imports: [TrackerModule],
  // The page's controller takes every path that is left, so it comes last.
  controllers: [ApiController, PageController],
  providers: [
    {
      provide: AccessPolicy,
      useFactory: ({ settings }: PlatformOptions) => new AccessPolicy(settings.host, settings.dashboardToken),
      inject: [PLATFORM_OPTIONS],
    },
    Watches,
  ],
})
export class DashboardModule {}
