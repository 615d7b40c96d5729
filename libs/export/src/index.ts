export { exportContainer, type ExportRequest } from './exporter.js';
export { forRestore } from './restore.js';
export type { ExportSummary } from './summary.js';
