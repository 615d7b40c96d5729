export * from './ingester.application.js';
export { IngesterModule } from './ingester.module.js';
export { IngesterService } from './ingester.service.js';
