export * from './decode.js';
export { migrateListings, type Listing1 } from './format-1.js';
export * from './ids.js';
export * from './job.js';
export * from './messages.js';
export * from './names.js';
export * from './reading.js';
export * from './status-documents.js';
export * from './mapping.js';
