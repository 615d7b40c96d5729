/** A wrong setting or command line. The message names the setting; the process exits with code 2. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
}

/** This file cannot succeed, however often it is tried. The message tells a person what to do about it. */
export class FileError extends Error {
  override readonly name = 'FileError';

  /** @param reason A short PascalCase label, which becomes the dead-letter reason. */
  constructor(
    readonly reason: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** A service refuses this process's credentials, so no other file would fare better. */
export class AccessError extends Error {
  override readonly name = 'AccessError';
}

/** The caller's signal aborted before the work had ended. The signal's reason is the `cause`. */
export class AbortError extends Error {
  override readonly name = 'AbortError';

  constructor(signal?: AbortSignal) {
    super('Stopped before the end.', { cause: signal?.reason });
  }
}

/** The text of anything thrown, without keys or signatures, so that it may be logged and stored. */
export function messageOf(error: unknown): string {
  const text = (error as Partial<Error> | undefined)?.message || String(error);
  return text.replace(/\b(sig|AccountKey|SharedAccessKey|SharedAccessSignature)=[^&;\s"']+/gi, '$1=***');
}

/** Workers were told to stop, and could not store their checkpoints or settle their messages in time. */
export class ShutdownTimeoutError extends Error {
  override readonly name = 'ShutdownTimeoutError';

  constructor() {
    super(
      'Could not stop in good order in time. Nothing is lost: the work since the last checkpoint will be repeated.',
    );
  }
}
