import type { Broker, Consumer, Handler, Outcome } from '../broker.js';
import { Channel, toWire, type Port } from './channel.js';
import type { ChildMethods, ParentMethods, WireLetter } from './protocol.js';

/**
 * Lets a forked child use `broker` through its `ParentBroker`. Call it in the same tick as `fork`.
 * When the child dies, the messages that it held are delivered again.
 */
export function serveBroker(broker: Broker, child: Port): void {
  const consumers = new Map<number, Consumer>();
  const capacities = new Map<number, number>();
  let nextLock = 0;

  async function forward(consumer: number, body: unknown, context: Parameters<Handler>[1]): Promise<Outcome> {
    const { id, redeliveries, lockLost, lease } = context;
    const lock = nextLock++;
    lockLost.addEventListener('abort', () => channel.tell('loseLock', lock));
    // The child checks the deadline itself, as this process may be the one that is stopped.
    lease.onExtended = (deadline) => channel.tell('extendLock', lock, deadline);
    return channel
      .call('deliver', consumer, lock, { id, body, redeliveries, deadline: lease.deadline })
      .catch(() => ({ kind: 'retry' }));
  }

  const methods: ParentMethods = {
    ensureQueues: () => broker.ensureQueues(),
    send: (queue, envelopes) => broker.send(queue, envelopes),
    consume(id, queue) {
      const consumer = broker.consume(queue, (body, context) => forward(id, body, context), {
        capacity: () => capacities.get(id) ?? 0,
        onRefused: (error) => channel.tell('refused', id, toWire(error)),
      });
      consumers.set(id, consumer);
    },
    setCapacity(id, capacity) {
      capacities.set(id, capacity);
      consumers.get(id)?.refresh();
    },
    stop: async (id) => consumers.get(id)?.stop(),
    async peekDeadLetters(queue) {
      const letters: WireLetter[] = [];
      for await (const letter of broker.peekDeadLetters(queue)) letters.push(letter);
      return letters;
    },
    takeDeadLetters: (id, queue) =>
      broker.takeDeadLetters(queue, (letter) => channel.call('take', id, letter)),
    leave: () => channel.close(),
  };

  const channel: Channel<ParentMethods, ChildMethods> = new Channel(child, methods, () => {
    for (const consumer of consumers.values()) void consumer.stop();
  });
}
