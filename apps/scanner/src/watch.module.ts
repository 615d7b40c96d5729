import { Module, type DynamicModule } from '@nestjs/common';
import { ScannerModule } from './scanner.module.js';
import { WATCH_OPTIONS, WatchService, type WatchOptions } from './watch.service.js';

@Module({ imports: [ScannerModule], providers: [WatchService] })
export class WatchModule {
  static register(options: WatchOptions): DynamicModule {
    return { module: WatchModule, providers: [{ provide: WATCH_OPTIONS, useValue: options }] };
  }
}
