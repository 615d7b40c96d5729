import { jest } from '@jest/globals';
import { Writers } from './writers.js';

test('a writer is shared while it is in use, and let go a minute after its last', async () => {
  jest.useFakeTimers();
  const writers = new Writers(async () => ({}));
  const [busy, idle] = [{ rid: 'busy' }, { rid: 'idle' }];
  const before = [await writers.of(busy), await writers.of(idle)];
  jest.advanceTimersByTime(61_000);
  writers.evictUnused([busy]);
  expect(await writers.of(busy)).toBe(before[0]);
  expect(await writers.of(idle)).not.toBe(before[1]);
  jest.useRealTimers();
});
