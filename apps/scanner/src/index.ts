export { scanRequestOf, type ScanRequest } from './scan-request.js';
export type { Scan, ScanResult } from './scan-result.js';
export { runScanner } from './scanner.application.js';
export { ScannerModule } from './scanner.module.js';
export { ScannerService } from './scanner.service.js';
