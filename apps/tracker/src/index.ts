export * from './tracker.application.js';
export { TrackerModule } from './tracker.module.js';
export { TrackerService } from './tracker.service.js';
