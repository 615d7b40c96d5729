import { bootstrap } from '#platform/process';
import { runTracker } from './tracker.application.js';

await bootstrap('tracker', runTracker);
