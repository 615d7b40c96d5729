import { hash, timingSafeEqual } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { ForbiddenException, NotFoundException, UnauthorizedException } from '@nestjs/common';
import { isLoopback, whyNoDashboard } from '#platform';

function digest(text: string): Buffer {
  return hash('sha256', text, 'buffer');
}

/** Who may use the dashboard. */
export class AccessPolicy {
  /** Why there must be no dashboard at all, if so. */
  readonly disabledReason?: string;
  private readonly secret?: Buffer;

  /** @param host The address that the server listens on. */
  constructor(host: string, token?: string) {
    this.disabledReason = whyNoDashboard(host, token);
    if (token !== undefined) this.secret = digest(token);
  }

  /** For every request. Without a token, a site that has pointed its own name at loopback would be let in. */
  checkHost({ host }: IncomingHttpHeaders): void {
    if (this.disabledReason) throw new NotFoundException(this.disabledReason);
    if (this.secret) return;
    const name = URL.parse(`http://${host}`)?.hostname.replace(/^\[|\]$/g, '');
    if (!name || !isLoopback(name))
      throw new ForbiddenException(
        'Open the dashboard as localhost or 127.0.0.1, or give it a --dashboard-token.',
      );
  }

  /** For whatever reads or changes a job. */
  checkCaller({ host, origin, authorization, 'sec-fetch-site': site }: IncomingHttpHeaders): void {
    // Browsers send Sec-Fetch-Site only to HTTPS and loopback. It comes first, as a proxy may rewrite Host.
    const foreign = site
      ? site !== 'same-origin' && site !== 'none'
      : origin !== undefined && URL.parse(origin)?.host !== host;
    if (foreign) throw new ForbiddenException('Other sites may not use the dashboard.');
    const given = /^Bearer (.+)$/i.exec(authorization ?? '')?.[1] ?? '';
    if (this.secret && !timingSafeEqual(digest(given), this.secret))
      throw new UnauthorizedException('The dashboard needs its token.');
  }
}
