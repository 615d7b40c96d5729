/* Apart from the library's main entry, so that commands which run no service do not load Nest. */
export { QueueErrorFilter } from './queue-error.filter.js';
export { QueueServer, type QueueWorker } from './queue-server.js';
