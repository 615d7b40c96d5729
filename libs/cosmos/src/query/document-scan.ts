import { UsageError } from '#runtime';
import { isGrouped } from './combine.js';
import type { ContainerReader } from './container-reader.js';
import { Feed, overlaps, type FeedPosition, type FeedQuery } from './feed.js';
import { linesOf, NO_LINES, type PageLines } from './page-lines.js';
import { fetchPlan } from './plan.js';
import { bodyOf, type QueryRequest } from './stream-query.js';

export type DocumentFeed = Feed<PageLines>;

export interface DocumentScanRequest extends Pick<QueryRequest, 'parameters' | 'pageSize'> {
  /** A condition on the document `c`. */
  filter?: string;
}

/** Feeds that between them give each document once, as JSON Lines: from the start, or from where earlier feeds stood. */
export async function scanDocuments(
  reader: ContainerReader,
  request: DocumentScanRequest,
  from?: readonly FeedPosition[],
): Promise<DocumentFeed[]> {
  const { filter, pageSize } = request;
  // The line end closes a comment.
  const body = bodyOf(
    filter === undefined ? 'SELECT * FROM c' : `SELECT * FROM c WHERE (${filter}\n)`,
    request,
  );
  const query: FeedQuery<PageLines> = {
    reader,
    body,
    pageSize,
    readAhead: false,
    admit: (send) => send(),
    rowsOf: (reply) => (reply ? linesOf(reply.body) : NO_LINES),
  };
  const ranges = await reader.ranges();
  if (from) return from.flatMap((position) => Feed.over(query, ranges, position, position.continuation));
  const { info, spans } = await fetchPlan(reader, body);
  if (isGrouped(info) || info.orderBy?.length || typeof info.limit === 'number')
    throw new UsageError('--filter must be a condition alone, without ORDER BY, GROUP BY or LIMIT.');
  const wanted = ranges.filter((range) => spans.some((span) => overlaps(range, span)));
  return Feed.over(query, wanted, { min: '', max: 'FF' });
}
