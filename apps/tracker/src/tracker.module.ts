import { Module } from '@nestjs/common';
import { ReconcilerService } from './reconciler.service.js';
import { TrackerController } from './tracker.controller.js';
import { TrackerService } from './tracker.service.js';

@Module({
  controllers: [TrackerController],
  providers: [TrackerService, ReconcilerService],
  exports: [TrackerService],
})
export class TrackerModule {}
