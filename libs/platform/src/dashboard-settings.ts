import { BlockList, isIP } from 'node:net';
import { UsageError } from '#runtime';
import type { Settings } from '#settings';

const SHORTEST_TOKEN = 16;
const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

export function isLoopback(host: string): boolean {
  const family = isIP(host);
  return family ? LOOPBACK.check(host, family === 6 ? 'ipv6' : 'ipv4') : host.toLowerCase() === 'localhost';
}

/** Why there must be no dashboard on this address, if so. Throws for a token that is too weak. */
export function whyNoDashboard(host: string, token?: string): string | undefined {
  if (token !== undefined && (token.length < SHORTEST_TOKEN || /[^!-~]/.test(token))) {
    throw new UsageError(
      `--dashboard-token must be ${SHORTEST_TOKEN} or more ASCII characters without spaces. ` +
        '"openssl rand -hex 16" makes one.',
    );
  }
  if (token !== undefined || isLoopback(host)) return undefined;
  return (
    `HOST ${host} is not loopback, so the dashboard needs --dashboard-token or INGEST_DASHBOARD_TOKEN, ` +
    `of ${SHORTEST_TOKEN} characters or more.`
  );
}

/** For a command that was asked for the dashboard. */
export function requireDashboard({ host, dashboardToken }: Settings): void {
  const reason = whyNoDashboard(host, dashboardToken);
  if (reason) throw new UsageError(reason);
}

/** The link to a job's page on a dashboard. The token is left out of it, as logs are often kept. */
export function jobPageUrl(server: string, database: string, job: string): string {
  const reachable = server.replace('//0.0.0.0:', '//127.0.0.1:').replace('//[::]:', '//[::1]:');
  return `${reachable}/#${new URLSearchParams({ database, job }).toString()}`;
}
