import { abortable, AccessError, messageOf, UsageError } from '#runtime';

/** Long enough for a first Entra ID token. Each client gives up sooner on a silent server. */
const CHECK_MS = 20_000;

export interface Check {
  name: string;
  /** Only `failed` stands in the way of a load. */
  status: 'ok' | 'warning' | 'failed' | 'skipped' | 'not configured';
  detail: string;
  /** Absent where the detail already says what to do. */
  fix?: string;
}

/** A plain text means `ok`. */
export type Finding = string | Omit<Check, 'name'>;

/** The checks of one service, in the order they were made. */
export class Examination {
  readonly checks: Check[] = [];

  note(name: string, finding: Finding): void {
    this.checks.push({
      name,
      ...(typeof finding === 'string' ? { status: 'ok', detail: finding } : finding),
    });
  }

  /**
   * Makes one check, and says whether it did not fail. It never throws, and never hangs.
   *
   * @param fix For a fault that does not name its own.
   */
  async check(name: string, look: () => Promise<Finding>, fix?: string): Promise<boolean> {
    const overdue = new AbortController();
    const timer = setTimeout(() => overdue.abort(new Error(`No answer in ${CHECK_MS / 1000} s.`)), CHECK_MS);
    const finding = await abortable(look(), overdue.signal).catch((error: unknown): Finding => {
      const namesFix = error instanceof AccessError || error instanceof UsageError;
      return { status: 'failed', detail: messageOf(error), fix: namesFix ? undefined : fix };
    });
    clearTimeout(timer);
    this.note(name, finding);
    return typeof finding === 'string' || finding.status !== 'failed';
  }
}
