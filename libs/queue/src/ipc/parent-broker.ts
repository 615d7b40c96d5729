import type { Logger } from '#runtime';
import { BaseBroker } from '../base-broker.js';
import type { ConsumeOptions, DeadLetter, Envelope, QueueName } from '../broker.js';
import type { Deliver, Delivery, Inbox } from '../inbox.js';
import { Lease } from '../lease.js';
import { Channel, fromWire, type Port } from './channel.js';
import type { ChildMethods, ParentMethods, WireLetter } from './protocol.js';

interface Receiver {
  deliver: Deliver;
  options: ConsumeOptions;
}

/** In a forked child: the broker that its parent serves with `serveBroker`. It keeps the child alive until closed. */
export class ParentBroker extends BaseBroker {
  private readonly channel: Channel<ChildMethods, ParentMethods>;
  private readonly receivers: Receiver[] = [];
  private readonly takers = new Map<number, (letter: DeadLetter) => Promise<boolean>>();
  private readonly locks = new Map<number, Lease>();
  private nextTaker = 0;

  constructor(parent: Port = process, logger?: Logger) {
    super(logger);
    const methods: ChildMethods = {
      deliver: (...args) => this.deliver(...args),
      extendLock: (lock, deadline) => this.locks.get(lock)?.extend(deadline),
      loseLock: (lock) => this.locks.get(lock)?.revoke(),
      refused: (consumer, error) => this.receivers[consumer].options.onRefused?.(fromWire(error)),
      take: (taker, letter) => this.takers.get(taker)!(revive(letter)),
    };
    this.channel = new Channel(parent, methods, () => {
      this.stopConsumers();
      for (const lock of this.locks.values()) lock.revoke();
    });
  }

  ensureQueues(): Promise<void> {
    return this.channel.call('ensureQueues');
  }

  send(queue: QueueName, envelopes: readonly Envelope[]): Promise<void> {
    return this.channel.call('send', queue, envelopes);
  }

  async *peekDeadLetters(queue: QueueName): AsyncIterable<DeadLetter> {
    yield* (await this.channel.call('peekDeadLetters', queue)).map(revive);
  }

  takeDeadLetters(queue: QueueName, take: (letter: DeadLetter) => Promise<boolean>): Promise<number> {
    const taker = this.nextTaker++;
    this.takers.set(taker, take);
    return this.channel.call('takeDeadLetters', taker, queue).finally(() => this.takers.delete(taker));
  }

  protected openInbox(queue: QueueName, deliver: Deliver, options: ConsumeOptions): Inbox {
    const { channel } = this;
    const receiver: Receiver = { deliver, options };
    const consumer = this.receivers.push(receiver) - 1;
    let told = 0;
    channel.tell('consume', consumer, queue);
    return {
      get connected() {
        return channel.open;
      },
      allow() {
        // The parent counts what is held itself, so it needs to hear only of a change in capacity.
        const capacity = Math.min(options.capacity(), Number.MAX_SAFE_INTEGER);
        if (capacity !== told) channel.tell('setCapacity', consumer, (told = capacity));
      },
      drain: () => channel.call('stop', consumer).catch(() => undefined),
    };
  }

  protected disconnect(): void {
    this.channel.tell('leave');
    this.channel.close();
  }

  private readonly deliver: ChildMethods['deliver'] = (consumer, lockId, { deadline, ...message }) =>
    new Promise((answer) => {
      const lock = new Lease();
      if (deadline) lock.extend(deadline);
      const settle: Delivery['settle'] = (settlement) => {
        this.locks.delete(lockId);
        answer(settlement);
        return Promise.resolve();
      };
      this.locks.set(lockId, lock);
      // The parent waits for an answer, and ignores it when the lock is lost.
      lock.lost.addEventListener('abort', () => void settle({ kind: 'retry' }));
      this.receivers[consumer].deliver({ ...message, lease: lock, settle });
    });
}

function revive(letter: WireLetter): DeadLetter {
  return { ...letter, enqueuedAt: new Date(letter.enqueuedAt) };
}
