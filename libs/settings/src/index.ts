export * from './commands.js';
export * from './resolve.js';
export * from './schema.js';
export type { Setting } from './setting.js';
