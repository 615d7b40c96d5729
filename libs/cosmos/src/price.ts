import type { Billing } from './billing.js';

/** Dollars for a million RU in a US region. Provisioned throughput is sold at $0.008 an hour for 100 RU/s. */
const LIST_PRICES: Record<Billing, number> = {
  manual: 0.008 / 0.36,
  autoscale: 0.012 / 0.36,
  serverless: 0.25,
};

/** What RU come to in money. */
export interface Cost {
  dollars: number;
  dollarsPerMillionRu: number;
  /** Whose list price that is, `unknown` being priced as `manual`; or `given`, for the user's own price. */
  basis: Billing | 'unknown' | 'given';
}

export function costOf(requestCharge: number, billing?: Billing, price?: number): Cost {
  const dollarsPerMillionRu = price ?? LIST_PRICES[billing ?? 'manual'];
  return {
    dollars: Number(((requestCharge / 1e6) * dollarsPerMillionRu).toPrecision(6)),
    dollarsPerMillionRu: Number(dollarsPerMillionRu.toPrecision(6)),
    basis: price === undefined ? (billing ?? 'unknown') : 'given',
  };
}
