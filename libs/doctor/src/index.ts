export { checkCosmos } from './cosmos-checks.js';
export type { Check } from './examination.js';
export { checkQueues } from './queue-checks.js';
export { checkSource, checkStorageAccount, STORAGE_PATIENCE } from './storage-checks.js';
