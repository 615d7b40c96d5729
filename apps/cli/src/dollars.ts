import type { Cost } from '#library';
import { formatCount } from '#runtime';

const BASES: Record<Cost['basis'], string> = {
  manual: 'the list price of manual throughput, fully used',
  autoscale: 'the list price of autoscale throughput, fully used',
  serverless: 'the list price of a serverless account',
  unknown: 'the list price of manual throughput (assumed), fully used',
  given: 'the given price',
};

export function formatDollars(dollars: number): string {
  if (dollars > 0 && dollars < 0.01) return 'under $0.01';
  return `$${dollars < 100 ? dollars.toFixed(2) : formatCount(dollars)}`;
}

export function formatCost({ dollars, dollarsPerMillionRu, basis }: Cost): string {
  return `${formatDollars(dollars)} at ${BASES[basis]}: $${Number(dollarsPerMillionRu.toPrecision(3))} a million RU`;
}
