export * from './commands.js';
export * from './near-miss.js';
export * from './options.js';
export * from './resolve.js';
export * from './schema.js';
export type { Setting } from './setting.js';
