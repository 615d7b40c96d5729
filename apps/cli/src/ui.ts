/* What `--ui` says, for import and demo. It speaks whatever the log level, as the URL is what was asked for. */

export function announceUi(url: string): void {
  process.stderr.write(`Dashboard: ${url}\n`);
}

export function announceStay(): void {
  process.stderr.write('The dashboard stays up, and can retry failed files. Press Ctrl-C to stop.\n');
}
