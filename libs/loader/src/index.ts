export { Loader, type LoaderParts } from './loader.js';
export type { JobUsage } from './sessions.js';
export { openWriter } from './writers.js';
