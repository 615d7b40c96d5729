import {
  Injectable,
  ServiceUnavailableException,
  SetMetadata,
  type CanActivate,
  type CustomDecorator,
  type ExecutionContext,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request, Response } from 'express';
import { PlatformService } from '#platform/nest';
import { AccessPolicy } from './access-policy.js';

const HOLDS_NO_DATA = Symbol('HoldsNoData');

const SECURITY_HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'cache-control': 'no-store',
};

/** Marks a controller that is served without the token. */
export function HoldsNoData(): CustomDecorator<symbol> {
  return SetMetadata(HOLDS_NO_DATA, true);
}

/** Applies the access policy. It also sets the security headers, so that a refusal has them too. */
@Injectable()
export class DashboardGuard implements CanActivate {
  constructor(
    private readonly access: AccessPolicy,
    private readonly platform: PlatformService,
    private readonly reflector: Reflector,
  ) {}

  canActivate(context: ExecutionContext): boolean {
    const http = context.switchToHttp();
    const { headers } = http.getRequest<Request>();
    http.getResponse<Response>().set(SECURITY_HEADERS);
    this.access.checkHost(headers);
    if (!this.reflector.get(HOLDS_NO_DATA, context.getClass())) this.access.checkCaller(headers);
    if (!this.platform.running) throw new ServiceUnavailableException('The server is starting or stopping.');
    return true;
  }
}
