import type { KeyValue } from '#contracts';
import { Limiter } from '#runtime';
import { keyHashOf } from '../routing/key-hash.js';
import { aggregate, distinct, isGrouped, slice } from './combine.js';
import type { ContainerReader } from './container-reader.js';
import { Feed, overlaps, rowTexts, type FeedQuery, type Span } from './feed.js';
import { interleave, mergeSorted, type Rows } from './merge.js';
import { fetchPlan } from './plan.js';

export interface QueryRequest {
  sql: string;
  /** Each value is JSON text, by its name with the `@`. */
  parameters?: ReadonlyMap<string, string>;
  /** A whole partition key, or the first levels of a hierarchical one. */
  key?: readonly KeyValue[];
  parallelism: number;
  pageSize: number;
  readAhead: boolean;
}

/** Where a client that resumes a sorted query from a value would put its filter. */
const RESUME_FILTER = '{documentdb-formattableorderbyquery-filter}';

export function bodyOf(sql: string, { parameters = new Map() }: Pick<QueryRequest, 'parameters'>): string {
  const list = [...parameters].map(([name, value]) => `{"name":${JSON.stringify(name)},"value":${value}}`);
  return `{"query":${JSON.stringify(sql)},"parameters":[${list.join()}]}`;
}

async function openFeeds(query: FeedQuery, spans: Span[], key: readonly KeyValue[] = []): Promise<Feed[]> {
  const { usage, container } = query.reader;
  const ranges = await query.reader.ranges();
  const prefix = key.length > 0 ? keyHashOf(container.partitionKey).effectiveKey(key) : '';
  const wanted = ranges.filter((range) => spans.some((span) => overlaps(range, span)));
  const feeds =
    key.length > 0 && key.length === container.partitionKey.paths.length
      ? [new Feed(query, { key })]
      : Feed.over(query, wanted, { min: prefix, max: `${prefix}FF` });
  usage.partitions = ranges.length;
  usage.partitionsVisited = feeds.length;
  return feeds;
}

/**
 * The rows of a query, each once, as the JSON text that the service sent. Pages are fetched as the rows are taken.
 *
 * The service plans the query, and the plan is carried out here. The pipeline of @azure/cosmos 4.10 rounds numbers,
 * hangs after a split, repeats rows after a merge, ends an aggregate at an empty page and drops falsy distinct values.
 */
export async function* streamQuery(reader: ContainerReader, request: QueryRequest): Rows {
  const { pageSize, parallelism, readAhead } = request;
  const { info, spans } = await fetchPlan(reader, bodyOf(request.sql, request));
  const sql = info.rewrittenQuery ? info.rewrittenQuery.replaceAll(RESUME_FILTER, 'true') : request.sql;
  const limiter = new Limiter(parallelism);
  let hasEnded = false;
  const admit: FeedQuery['admit'] = (send) =>
    limiter.run(() => (hasEnded ? Promise.reject(new Error('The query has ended.')) : send()));
  const feeds = await openFeeds(
    { reader, body: bodyOf(sql, request), pageSize, readAhead, admit, rowsOf: rowTexts },
    spans,
    request.key,
  );

  const descending = (info.orderBy ?? []).map((direction) => direction === 'Descending');
  let rows: Rows;
  if (isGrouped(info)) rows = aggregate(interleave(feeds, parallelism), info);
  else rows = descending.length > 0 ? mergeSorted(feeds, descending) : interleave(feeds, parallelism);
  if (info.distinctType && info.distinctType !== 'None') rows = distinct(rows);
  const start = info.offset ?? 0;
  try {
    yield* slice(rows, start, start + (info.limit ?? info.top ?? Infinity));
  } finally {
    hasEnded = true;
  }
}
