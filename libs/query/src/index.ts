export { parseKey, parseParameters } from './arguments.js';
export { queryLines } from './query-lines.js';
