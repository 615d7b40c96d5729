import { Logger, type LoggerService } from '@nestjs/common';

const FRAMEWORK =
  /^(Nest(Factory|Application|Microservice)|InstanceLoader|RoutesResolver|RouterExplorer|ExceptionHandler)$/;

/**
 * Nest has one logger for the whole process, so `logger: false` would also silence, for good, a Nest program that
 * calls our library. This drops only the framework's start-up lines, and only while one of ours is starting.
 */
export class QuietStart extends Logger {
  private static starting = 0;
  private static restore?: () => void;

  static async run<T>(start: () => Promise<T>): Promise<T> {
    if (this.starting++ === 0) this.mute();
    try {
      return await start();
    } finally {
      if (--this.starting === 0) this.restore?.();
    }
  }

  private static mute(): void {
    const host = this.staticInstanceRef;
    if (!host) return;
    const filter = Object.create(host) as LoggerService;
    for (const level of ['log', 'error'] as const) {
      filter[level] = (message: unknown, ...rest: unknown[]): void => {
        if (!FRAMEWORK.test(String(rest.at(-1)))) host[level](message, ...rest);
      };
    }
    Logger.overrideLogger(filter);
    this.restore = () => {
      if (this.staticInstanceRef === filter) Logger.overrideLogger(host);
    };
  }
}
