import type { Handler } from './broker.js';
import { DONE, logged, logger } from './brokers.fixture.js';
import { ConsumerLoop } from './consumer-loop.js';
import { Lease } from './lease.js';
import type { Settlement } from './inbox.js';

async function settlementsOf(handler: Handler, { lock = new Lease(), settleFails = false } = {}) {
  const settlements: Settlement[] = [];
  const settle = async (settlement: Settlement) => {
    settlements.push(settlement);
    if (settleFails) throw new Error('link gone');
  };
  await new ConsumerLoop({
    logger,
    open: (deliver) => ({
      connected: true,
      allow: () => undefined,
      drain: async () => deliver({ id: 'a', body: 1, redeliveries: 0, lease: lock, settle }),
    }),
    send: () => Promise.reject(new Error('cannot send')),
    handler,
    capacity: () => 1,
  }).stop();
  return settlements;
}

it('abandons a message whose hand-back cannot be sent', async () => {
  const handler: Handler = async () => ({ kind: 'hand-back', next: { id: 'b', body: 1 } });
  expect(await settlementsOf(handler)).toEqual([{ kind: 'retry' }]);
});

it('does not settle an answer given after the lock was lost', async () => {
  const lock = new Lease();
  expect(await settlementsOf(async () => (lock.revoke(), DONE), { lock })).toEqual([]);
});

it('logs a failed settlement, and does not turn it into a retry', async () => {
  expect(await settlementsOf(async () => DONE, { settleFails: true })).toEqual([DONE]);
  expect(logged.join()).toContain('link gone');
});
