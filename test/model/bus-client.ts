import type { DeadLetter, Envelope, QueueName } from '#queue';
import { sleep, type Logger } from '#runtime';
import { BaseBroker } from '../../libs/queue/src/base-broker.js';
import type { Deliver, Delivery, Inbox } from '../../libs/queue/src/inbox.js';
import { instantNow, Lease } from '../../libs/queue/src/lease.js';
import type { Bus, BusQueue, Lock, Receiver } from './bus-server.js';
import type { Process } from './scheduler.js';
import type { Simulation } from './simulation.js';

/** One process's connection to the simulated Service Bus. The real consumer loop runs on top of it. */
export class BusClient extends BaseBroker {
  constructor(
    private readonly simulation: Simulation,
    private readonly bus: Bus,
    private readonly process: Process,
    logger: Logger,
  ) {
    super(logger);
  }

  ensureQueues(): Promise<void> {
    return Promise.resolve();
  }

  async send(name: QueueName, envelopes: readonly Envelope[]): Promise<void> {
    const { simulation } = this;
    const messages = envelopes.map(({ id, body }) => [id, JSON.stringify(body)]);
    await simulation.request(() => {
      const fails = simulation.strikes('failedSend');
      for (const [id, json] of messages.slice(
        0,
        fails ? simulation.between(0, messages.length) : undefined,
      )) {
        const add = (): void => this.bus[name].add(id, json);
        add();
        if (simulation.strikes('repeatedMessage'))
          simulation.after(simulation.between(0, simulation.dice.pick([50, 30_000])), undefined, add);
      }
      if (fails) throw new Error('Service Bus is not available.');
    });
  }

  async *peekDeadLetters(name: QueueName): AsyncIterable<DeadLetter> {
    yield* await this.simulation.request(() => [...this.bus[name].deadLetters]);
  }

  async takeDeadLetters(name: QueueName, take: (letter: DeadLetter) => Promise<boolean>): Promise<number> {
    let removed = 0;
    for await (const letter of this.peekDeadLetters(name)) {
      if (await take(letter))
        removed += Number(await this.simulation.request(() => this.bus[name].deadLetters.delete(letter)));
    }
    return removed;
  }

  protected openInbox(name: QueueName, deliver: Deliver): Inbox {
    const { simulation, process } = this;
    const queue = this.bus[name];
    let inAir = 0;
    const onLock = (lock: Lock): void => {
      const { redeliveries } = lock.message;
      inAir++;
      simulation.after(simulation.latency(), process, () => {
        inAir--;
        deliver({ ...this.hold(queue, lock), redeliveries });
      });
    };
    const receiver: Receiver = { process, credit: 0, onLock };
    queue.receivers.add(receiver);
    return {
      connected: true,
      allow(count) {
        const before = receiver.credit;
        receiver.credit = count - inAir;
        if (receiver.credit > before) queue.deliver();
      },
      async drain() {
        queue.receivers.delete(receiver);
        while (inAir > 0) await sleep(20);
      },
    };
  }

  protected disconnect(): void {}

  /** The lock is trusted for its whole duration from its arrival, however long it lay in the socket. */
  private hold(queue: BusQueue, lock: Lock): Omit<Delivery, 'redeliveries'> {
    const { simulation } = this;
    const lease = new Lease();
    const extend = ({ monotonic, wall } = instantNow()): void =>
      lease.extend({ monotonic: monotonic + queue.lockMs, wall: wall + queue.lockMs });
    const renew = async (): Promise<void> => {
      const askedAt = instantNow();
      if (lease.held() && (await simulation.request(() => queue.renew(lock)))) extend(askedAt);
      else lease.revoke();
    };
    const renewal = setInterval(() => void renew(), Math.min(10_000, queue.lockMs / 3));
    lease.lost.addEventListener('abort', () => clearInterval(renewal));
    extend();
    return {
      id: lock.message.id,
      body: JSON.parse(lock.message.json),
      lease,
      async settle(settlement) {
        clearInterval(renewal);
        const settled = await simulation.request(
          () => !simulation.strikes('failedSettlement') && queue.settle(lock, settlement),
        );
        if (!settled) throw new Error('The lock is lost.');
      },
    };
  }
}
