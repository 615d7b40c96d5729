/* eslint-disable @typescript-eslint/unbound-method -- It is called with its own `this` below. */
import { IngesterService } from '../../apps/ingester/src/ingester.service.js';

/* Preloaded by `--sabotage`: messages are completed before their writes, which the run must notice. */

const { take } = IngesterService.prototype;
IngesterService.prototype.take = function (this: IngesterService, body, delivery) {
  // The work goes on as if the message were still locked.
  const locked = { ...delivery, lockLost: new AbortController().signal, lockHeld: () => true };
  take.call(this, body, locked).catch(() => undefined);
  return Promise.resolve({ kind: 'done' });
};
