import { costOf } from '#cosmos';
import { scalingOf } from './scaling.js';

const load = { requestCharge: 3.6e8, bytes: 30e9, topShare: 0 };
const address = { account: '-a x', database: 'db', container: "it's" };
const scaling = (target, cap?) => scalingOf(load, { address, storedBytes: 0, partitions: 4, ...target }, cap);
const CONTAINER = `az cosmosdb sql container throughput update -a x --database-name db --name 'it'\\''s'`;

test('manual throughput goes to 10,000 for each partition, and back', () => {
  expect(scaling({ ruPerSecond: 4000 })).toEqual({
    ruPerSecond: 40_000,
    raise: `${CONTAINER} --throughput 40000`,
    restore: `${CONTAINER} --throughput 4000`,
    seconds: 9000,
    dollarsPerHour: 3.2,
    floor: 400,
  });
  expect(scaling({ ruPerSecond: 4000 }, 10_000).seconds).toBe(36_000);
});

test('it goes back no lower than the floor that the raise or the data leaves', () => {
  expect(scaling({ ruPerSecond: 2000, autoscale: true })).toMatchObject({
    raise: `${CONTAINER} --max-throughput 40000`,
    restore: `${CONTAINER} --max-throughput 4000`,
    dollarsPerHour: 4.8,
    reversibleUpTo: 20_000,
  });
  expect(scaling({ ruPerSecond: 600, partitions: 20, storedBytes: 100e9 })).toMatchObject({
    floor: 2000,
    reversibleUpTo: 60_000,
  });
  expect(scaling({ ruPerSecond: 600, partitions: 20, storedBytes: 590e9 })).toMatchObject({
    floor: 2000,
    reversibleUpTo: undefined,
  });
});

test('shared throughput is raised on the database', () => {
  expect(scaling({ ruPerSecond: 25_000, shared: true, partitions: 1 }).raise).toBe(
    'az cosmosdb sql database throughput update -a x --name db --throughput 30000',
  );
});

test('no command sets a figure where there is nothing to raise, or no way to put it back', () => {
  expect(scaling({ ruPerSecond: 40_000 })).toBeUndefined();
  expect(scaling({ serverless: true })).toBeUndefined();
  expect(scaling({})).toEqual({ ruPerSecond: 40_000, show: CONTAINER.replace('update', 'show') });
});

test('RU cost the list price of their kind, or the given price', () => {
  const dollars = (...args) => Math.round(costOf(1e10, ...args).dollars);
  expect([dollars('manual'), dollars('autoscale'), dollars('serverless'), dollars('manual', 0.1)]).toEqual([
    222, 333, 2500, 1000,
  ]);
  expect([costOf(1).basis, costOf(1, 'manual', 1).basis]).toEqual(['unknown', 'given']);
});
