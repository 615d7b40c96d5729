import { jest } from '@jest/globals';
import { Budget } from './budget.js';

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

test('leases wait their turn, and one larger than the budget runs alone', async () => {
  const budget = new Budget(10, 1000);
  const admitted: number[] = [];
  const ask = (bytes: number) => budget.acquire(bytes).finally(() => admitted.push(bytes));
  const [first, large, small] = [ask(6), ask(50), ask(1)];
  await jest.advanceTimersByTimeAsync(5000);
  expect(admitted).toEqual([6]);
  (await first).release();
  await jest.advanceTimersByTimeAsync(5000);
  expect(admitted).toEqual([6, 50]);
  (await large).release();
  await small;
  expect(jest.getTimerCount()).toBe(0);
});

test('an idle lease is taken back, but only when another needs it', async () => {
  const budget = new Budget(10, 1000);
  const drop = jest.fn();
  const lease = await budget.acquire(8);
  lease.pause(drop);
  await jest.advanceTimersByTimeAsync(5000);
  expect(lease.resume()).toBe(true);

  lease.pause(drop);
  const next = budget.acquire(8);
  await jest.advanceTimersByTimeAsync(900);
  expect(drop).not.toHaveBeenCalled();
  await jest.advanceTimersByTimeAsync(400);
  await next;
  expect(drop).toHaveBeenCalledTimes(1);
  expect(lease.resume()).toBe(false);
});
