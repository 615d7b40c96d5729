import type { Broker } from '../broker.js';
import type { ServiceBusOptions } from './options.js';
import type { QueueProbe } from './probe.js';

/** Loads the Service Bus SDK. The network is not touched until the broker is used. */
export async function connectServiceBus(options: ServiceBusOptions): Promise<Broker> {
  const { ServiceBusBroker } = await import('./service-bus-broker.js');
  return new ServiceBusBroker(options);
}

/** As `connectServiceBus`, for looking only. No request of the probe takes longer than `timeoutMs`. */
export async function probeServiceBus(options: ServiceBusOptions, timeoutMs: number): Promise<QueueProbe> {
  const { QueueProbe } = await import('./probe.js');
  return new QueueProbe(options, timeoutMs);
}
