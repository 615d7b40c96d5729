import type { ContainerInfo } from '../containers.js';
import type { Answer } from '../faults.js';
import type { HttpReply } from '../http.js';

/** The headers of every request that writes documents. */
export function writeHeaders(target: ContainerInfo): Record<string, string> {
  return {
    accept: 'application/json',
    'cache-control': 'no-cache',
    'content-type': 'application/json',
    prefer: 'return=minimal',
    'user-agent': 'cosmos-ingest',
    'x-ms-version': '2020-07-15',
    'x-ms-cosmos-allow-tentative-writes': 'true',
    'x-ms-cosmos-sdk-supportedcapabilities': '1',
    // Keeps a job's writes out of a new container of the same name.
    'x-ms-cosmos-intended-collection-rid': target.rid,
  };
}

export function bodyOf({ text }: HttpReply): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return { message: text };
  }
}

/** The answer to a request as a whole. */
export function answerIn(reply: HttpReply): Answer {
  const { status, headers } = reply;
  return {
    statusCode: status,
    subStatusCode: Number(headers['x-ms-substatus'] ?? 0),
    requestCharge: Number(headers['x-ms-request-charge'] ?? 0),
    retryAfterMilliseconds: Number(headers['x-ms-retry-after-ms']) || undefined,
    message: status < 300 ? undefined : (bodyOf(reply) as { message?: string } | null)?.message,
  };
}
