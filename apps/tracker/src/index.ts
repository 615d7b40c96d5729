export * from './tracker.application.js';
export { TrackerModule } from './tracker.module.js';
export { TRACKER_OPTIONS, TrackerService, type TrackerOptions } from './tracker.service.js';
