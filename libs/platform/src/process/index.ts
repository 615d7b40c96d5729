/* What a process of ours does around its work. The library uses none of it, and it loads no SDK. */
export * from './command-line.js';
export * from './engine.js';
export * from './main.js';
export * from './signals.js';
export * from './streams.js';
