import { jest } from '@jest/globals';
import { sleep } from '#runtime';
import type { Outcome } from './broker.js';
import {
  aborted,
  BROKERS,
  deadLetters,
  DONE,
  gate,
  childOf,
  logged,
  numbered,
  serviceBus,
  until,
} from './brokers.fixture.js';

describe.each(BROKERS)('a broker %s', (_, open) => {
  async function withDeadLetters(count: number) {
    const broker = await open();
    let buried = 0;
    await broker.send('files', numbered(count));
    const consumer = broker.consume(
      'files',
      async (body) => (buried++, { kind: 'dead-letter', reason: 'Bad', description: `file ${body}` }),
      { capacity: () => 200 },
    );
    await until(() => buried === count);
    return { broker, consumer };
  }

  it('delivers any JSON value in order, on its own queue, and drops a repeated id', async () => {
    const broker = await open();
    await broker.ensureQueues();
    const bodies = [{ a: ['é', 1.5], at: '2020-01-01T00:00:00Z' }, 'text', '{"a":1}', 0, null];
    const envelopes = bodies.map((body, n) => ({ id: `m${n}`, body }));
    await broker.send('events', [{ id: 'other', body: 1 }]);
    await broker.send('files', envelopes);
    await broker.send('files', [...envelopes, { id: 'last', body: true }]);
    const seen: unknown[] = [];
    const consumer = broker.consume('files', async (body, { id }) => (seen.push({ id, body }), DONE), {
      capacity: () => 1,
    });
    await until(() => seen.length >= 6);
    expect(seen).toEqual([...envelopes, { id: 'last', body: true }]);
    expect(consumer.connected).toBe(true);
  });

  it('holds no more than its capacity, as that rises and falls', async () => {
    const broker = await open();
    const { open: finish, opened } = gate();
    let capacity = 50;
    let started = 0;
    const consumer = broker.consume('files', async () => (started++, await opened, DONE), {
      capacity: () => capacity,
    });
    await until(() => consumer.connected);
    capacity = 0;
    consumer.refresh();
    await sleep(20);
    await broker.send('files', numbered(10));
    await sleep(50);
    expect(started).toBe(0);
    capacity = 3;
    await until(() => started >= 3);
    await sleep(50);
    expect(started).toBe(3);
    finish();
    await until(() => started === 10);
  });

  it('says that a lock is held until it is lost', async () => {
    const broker = await open();
    let held;
    await broker.send('files', numbered(1));
    broker.consume('files', async (_, context) => (await aborted((held = context).lockLost), DONE), {
      capacity: () => 1,
    });
    await until(() => held);
    expect(held.lockHeld()).toBe(true);
    await broker.close();
    expect(held.lockHeld()).toBe(false);
  });

  it('counts retries, and dead-letters after ten deliveries', async () => {
    const broker = await open();
    const counts: number[] = [];
    await broker.send('files', numbered(1));
    broker.consume(
      'files',
      async (_, { redeliveries }) => {
        if (counts.push(redeliveries) === 1) throw new Error('boom');
        return { kind: 'retry' };
      },
      { capacity: () => 1 },
    );
    await until(async () => (await deadLetters(broker)).length > 0);
    expect(counts).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
    expect(await deadLetters(broker)).toMatchObject([
      { id: 'm0', body: 0, reason: 'MaxDeliveryCountExceeded' },
    ]);
    expect(logged.join()).toContain('boom');
  });

  it('settles different outcomes of one tick each as meant', async () => {
    const broker = await open();
    const kinds = ['done', 'retry', 'dead-letter'] as const;
    const plan = kinds.flatMap((first) => kinds.flatMap((second) => [first, second]));
    const again: number[] = [];
    await broker.send('files', numbered(plan.length));
    let together = gate();
    let waiting = 0;
    const consumer = broker.consume(
      'files',
      async (body, { redeliveries }) => {
        if (redeliveries > 0) return (again.push(body as number), DONE);
        const { open, opened } = together;
        if (++waiting % 2 === 0) {
          together = gate();
          setTimeout(open);
        }
        await opened;
        return { kind: plan[body as number], reason: 'Bad', description: `file ${body}` } as Outcome;
      },
      { capacity: () => 100 },
    );
    const planned = (kind: string) => [...plan.keys()].filter((n) => plan[n] === kind);
    await until(() => waiting === plan.length && again.length >= planned('retry').length);
    await consumer.stop();
    expect(new Set(again)).toEqual(new Set(planned('retry')));
    const letters = await deadLetters(broker);
    expect(letters.map(({ description }) => description)).toEqual(
      planned('dead-letter').map((n) => `file ${n}`),
    );
  });

  it('passes 2,500 short messages while one long one is held', async () => {
    const broker = await open();
    const { open: finish, opened } = gate();
    const seen: unknown[] = [];
    await broker.send('files', numbered(2500));
    const consumer = broker.consume(
      'files',
      async (body) => {
        if (body === 0) await opened;
        return (seen.push(body), DONE);
      },
      { capacity: () => 64 },
    );
    await until(() => seen.length === 2499);
    finish();
    await consumer.stop();
    expect(new Set(seen).size).toBe(2500);
    expect(logged).toEqual([]);
  });

  it('hands a message back twenty times without counting a delivery', async () => {
    const broker = await open();
    const seen: unknown[] = [];
    await broker.send('files', numbered(1));
    for (let round = 0; round < 20; round++) {
      const stopping = gate();
      const consumer = broker.consume(
        'files',
        async (body, { redeliveries }) => {
          seen.push([body, redeliveries]);
          await stopping.opened;
          return { kind: 'hand-back', next: { id: `again${round}`, body: round + 1 } };
        },
        { capacity: () => 1 },
      );
      await until(() => seen.length > round);
      const stopped = consumer.stop();
      stopping.open();
      await stopped;
    }
    expect(seen).toEqual(numbered(20).map(({ body }) => [body, 0]));
  });

  it('neither strands nor burns a message that is in the air at a stop', async () => {
    const broker = await open();
    const seen: string[] = [];
    const consume = () =>
      broker.consume('files', async (_, { id, redeliveries }) => (seen.push(`${id}:${redeliveries}`), DONE), {
        capacity: () => 30,
      });
    const expected: string[] = [];
    for (let round = 0; round < 8; round++) {
      const consumer = consume();
      await until(() => consumer.connected);
      const envelopes = numbered(20, `r${round}-`);
      expected.push(...envelopes.map(({ id }) => `${id}:0`));
      const sent = broker.send('files', envelopes);
      for (let turn = 0; turn < round; turn++) await new Promise(setImmediate);
      await Promise.all([consumer.stop(), sent]);
    }
    consume();
    await until(() => seen.length >= expected.length);
    expect(seen.sort()).toEqual(expected.sort());
  });

  it('spreads messages over competing consumers', async () => {
    const broker = await open();
    const counts = [0, 0, 0];
    const consumers = counts.map((_, n) =>
      broker.consume('files', async (_, { lockLost }) => (counts[n]++, await aborted(lockLost), DONE), {
        capacity: () => 64,
      }),
    );
    await until(() => consumers.every(({ connected }) => connected));
    await sleep(20);
    await broker.send('files', numbered(9));
    await until(() => counts[0] + counts[1] + counts[2] === 9);
    expect(counts).toEqual([3, 3, 3]);
  });

  it('takes the locks from running handlers when it is closed', async () => {
    const broker = await open();
    let signal: AbortSignal | undefined;
    await broker.send('files', numbered(1));
    const consumer = broker.consume(
      'files',
      async (_, { lockLost }) => (await aborted((signal = lockLost)), DONE),
      {
        capacity: () => 1,
      },
    );
    await until(() => signal);
    await broker.close();
    expect(signal!.aborted).toBe(true);
    await consumer.stop();
  });

  it('shows each of many dead letters once, and removes only those taken', async () => {
    const { broker, consumer } = await withDeadLetters(2200);
    await consumer.stop();
    const shown: string[] = [];
    const removed = await broker.takeDeadLetters('files', async ({ id, body }) => {
      shown.push(id);
      return (body as number) % 100 === 99;
    });
    expect([removed, shown.length, new Set(shown).size]).toEqual([22, 2200, 2200]);
    const left = await deadLetters(broker);
    expect(left).toHaveLength(2178);
    expect(left[0]).toMatchObject({ id: 'm0', body: 0, reason: 'Bad', description: 'file 0' });
    expect(Math.abs(left[0].enqueuedAt.getTime() - Date.now())).toBeLessThan(60_000);
  });

  it('ends a take while replayed letters keep dying again', async () => {
    const { broker } = await withDeadLetters(5);
    await until(async () => (await deadLetters(broker)).length === 5);
    const removed = await broker.takeDeadLetters('files', async ({ id, body }) => {
      await broker.send('files', [{ id: `${id}+`, body }]);
      await sleep(10);
      return true;
    });
    expect(removed).toBe(5);
  });

  it('keeps the letters that a failing take did not finish', async () => {
    const { broker, consumer } = await withDeadLetters(3);
    await consumer.stop();
    const failing = broker.takeDeadLetters(
      'files',
      async ({ body }) => body === 0 || Promise.reject(new Error('no')),
    );
    await expect(failing).rejects.toThrow('no');
    expect(await broker.takeDeadLetters('files', async () => true)).toBe(2);
  });
});

describe.each([
  ['on Service Bus', (broker) => broker],
  ['over IPC to Service Bus', childOf],
])('a lock with a deadline %s', (_, reach) => {
  async function holding() {
    const { broker } = await serviceBus({ lockMs: 1000 });
    let held;
    await broker.send('files', numbered(1));
    reach(broker).consume('files', async (_, context) => (await aborted((held ??= context).lockLost), DONE), {
      capacity: () => 1,
    });
    await until(() => held);
    return held;
  }

  it('is held while it is renewed, and lost before any timer fires when the process has stood still', async () => {
    const held = await holding();
    await sleep(1300);
    expect(held.lockHeld()).toBe(true);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1100);
    expect(held.lockLost.aborted).toBe(false);
    expect([held.lockHeld(), held.lockLost.aborted]).toEqual([false, true]);
  });

  it('is lost after a suspend that only the wall clock has counted', async () => {
    const held = await holding();
    const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
    const during = held.lockHeld();
    clock.mockRestore();
    expect([during, held.lockHeld()]).toEqual([false, false]);
  });
});
