/* Apart from the other entries, so that Express and prom-client are loaded only where something is served. */
export { createHttpApplication } from './http.application.js';
export { MetricsService, type JobCounter } from './metrics.service.js';
