export { scanRequestOf, type ScanRequest } from './scan-request.js';
export type { ScanResult } from './scan.js';
export { runScanner } from './scanner.application.js';
export { ScannerModule } from './scanner.module.js';
export { ScannerService, type OpenJob } from './scanner.service.js';
