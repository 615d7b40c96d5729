import { Module } from '@nestjs/common';
import { IngesterController } from './ingester.controller.js';
import { IngesterService } from './ingester.service.js';
import { ProcessPool } from './process-pool.js';

@Module({
  controllers: [IngesterController],
  providers: [IngesterService, ProcessPool],
  exports: [IngesterService, ProcessPool],
})
export class IngesterModule {}
