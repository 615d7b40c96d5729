import { Controller, Get, Header, HttpStatus, Res } from '@nestjs/common';
import type { Response } from 'express';
import { Registry } from 'prom-client';
import { PlatformService } from '../nest/platform.service.js';
import { MetricsService } from './metrics.service.js';

@Controller()
export class ProbesController {
  constructor(
    private readonly platform: PlatformService,
    private readonly metrics: MetricsService,
  ) {}

  @Get('healthz')
  @Header('content-type', 'text/plain')
  health(): string {
    return 'ok\n';
  }

  @Get('readyz')
  @Header('content-type', 'text/plain')
  readiness(@Res({ passthrough: true }) response: Response): string {
    if (this.platform.ready) return 'ready\n';
    response.status(HttpStatus.SERVICE_UNAVAILABLE);
    return 'not ready\n';
  }

  @Get('metrics')
  @Header('content-type', Registry.PROMETHEUS_CONTENT_TYPE)
  scrape(): Promise<string> {
    return this.metrics.scrape();
  }
}
