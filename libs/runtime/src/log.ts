import { printable } from './text.js';

export type LogLevel = 'debug' | 'info' | 'warn' | 'error';
export type LogFields = Record<string, string | number | boolean | undefined>;

/** Where a component logs to. It is a class so that it can be an injection token. */
export abstract class Logger {
  abstract debug(message: string, fields?: LogFields): void;
  abstract info(message: string, fields?: LogFields): void;
  abstract warn(message: string, fields?: LogFields): void;
  abstract error(message: string, fields?: LogFields): void;
}

export const SILENT: Logger = { debug() {}, info() {}, warn() {}, error() {} };

export interface LogOptions {
  level: LogLevel;
  /** Services write one JSON object a line; commands write plain sentences. */
  format: 'json' | 'text';
  write: (line: string) => void;
}

const RANK: Record<LogLevel, number> = { debug: 0, info: 1, warn: 2, error: 3 };

export function createLogger(options: LogOptions): Logger {
  const at =
    (level: LogLevel): Logger['info'] =>
    (message, fields = {}) => {
      if (RANK[level] < RANK[options.level]) return;
      const line =
        options.format === 'json'
          ? JSON.stringify({ time: new Date().toISOString(), level, message, ...fields })
          : printable(fields.file === undefined ? message : `${fields.file}: ${message}`);
      options.write(`${line}\n`);
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
