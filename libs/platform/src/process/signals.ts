export const EXIT = { ok: 0, failed: 1, usage: 2, rejected: 3 } as const;

/** From now on SIGTERM and SIGINT abort the returned signal, as does `also`. A second Ctrl-C exits at once. */
export function shutdownSignal(also?: AbortSignal): AbortSignal {
  const controller = new AbortController();
  const stop = (): void => controller.abort();
  also?.addEventListener('abort', stop);
  process.on('SIGTERM', stop);
  // A terminal sends Ctrl-C to npm as well, which passes it on, so only a clearly later one counts as a second.
  let interruptedAt: number | undefined;
  process.on('SIGINT', () => {
    if (performance.now() - (interruptedAt ??= performance.now()) > 500) process.exit(EXIT.failed);
    stop();
  });
  return controller.signal;
}
