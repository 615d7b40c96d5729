export * from './broker.js';
export { ParentBroker } from './ipc/parent-broker.js';
export { serveBroker } from './ipc/serve-broker.js';
export { MemoryBroker } from './memory/memory-broker.js';
export { connectServiceBus, probeServiceBus } from './service-bus/connect.js';
export type { ServiceBusOptions } from './service-bus/options.js';
export type { QueueProbe } from './service-bus/probe.js';
