import { costOf } from '#cosmos';
import { shellWord } from '#runtime';
import { OFFERS, PARTITION, secondsFor, type Load, type Offer } from './sizing.js';
import type { Target } from './target.js';

/** The least RU/s that can be set follow from the stored GB and from the highest RU/s ever set. */
const FLOORS = { manual: { perGb: 1, ofPeak: 100 }, autoscale: { perGb: 10, ofPeak: 10 } };
/** More than this needs a support request. */
const MOST_RU = 1_000_000;

/** How to raise the RU/s for a load, and put them back. */
export interface Scaling {
  /** The highest figure that splits no partition. */
  ruPerSecond: number;
  /** The command that shows the present figure. It stands in for all that follows where we may not read that. */
  show?: string;
  raise?: string;
  restore?: string;
  /** The load's time at that figure. */
  seconds?: number;
  /** What an hour at that figure costs. Each clock hour is billed whole. */
  dollarsPerHour?: number;
  /** The least that can be set afterwards. Where that is above the present figure, `restore` sets it. */
  floor?: number;
  /** Where it is the raise that lifts the floor above the present figure: the highest raise that would not. */
  reversibleUpTo?: number;
}

export function floorOf(offer: Offer, peak: number, bytes: number): number {
  const { least, step } = OFFERS[offer];
  const { perGb, ofPeak } = FLOORS[offer];
  return Math.ceil(Math.max(least, (bytes / 1e9) * perGb, peak / ofPeak) / step) * step;
}

/** Undefined where no account was asked, and where there is nothing to raise. */
export function scalingOf(load: Load, target: Target, cap?: number, price?: number): Scaling | undefined {
  const { address, ruPerSecond: present, shared, autoscale, partitions } = target;
  if (!address || target.serverless) return undefined;
  // A container that shares throughput may list fewer partitions than its database has.
  const known = Math.max(partitions, shared ? Math.ceil((present ?? 0) / PARTITION.ru) : 0);
  const ruPerSecond = Math.min(MOST_RU, known * PARTITION.ru);
  const [database, container] = [address.database, address.container].map(shellWord);
  const command = (verb: string): string =>
    shared
      ? `az cosmosdb sql database throughput ${verb} ${address.account} --name ${database}`
      : `az cosmosdb sql container throughput ${verb} ${address.account} --database-name ${database} --name ${container}`;
  if (present === undefined) return { ruPerSecond, show: command('show') };
  if (present >= ruPerSecond) return undefined;

  const offer = autoscale ? 'autoscale' : 'manual';
  const update = (ru: number): string => `${command('update')} --${autoscale ? 'max-' : ''}throughput ${ru}`;
  const bytes = target.storedBytes + load.bytes;
  const floor = floorOf(offer, ruPerSecond, bytes);
  const isLiftedByRaise = floor > present && floorOf(offer, present, bytes) <= present;
  return {
    ruPerSecond,
    raise: update(ruPerSecond),
    restore: update(Math.max(present, floor)),
    seconds: Math.max(secondsFor(load, { ruPerSecond, partitions }), cap ? load.requestCharge / cap : 0),
    dollarsPerHour: costOf(ruPerSecond * 3600, offer, price).dollars,
    floor,
    reversibleUpTo: isLiftedByRaise ? present * FLOORS[offer].ofPeak : undefined,
  };
}
