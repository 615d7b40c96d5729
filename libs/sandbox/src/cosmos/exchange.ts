import { isUtf8 } from 'node:buffer';
import { type IncomingHttpHeaders, STATUS_CODES } from 'node:http';

export type RequestKind = 'metadata' | 'plan' | 'query' | 'read' | 'write' | 'batch';

export interface GatewayRequest {
  method: string;
  /** The decoded path: types and names in turn, as in `dbs`, `shop`, `colls`. */
  segments: string[];
  headers: IncomingHttpHeaders;
  body: Buffer;
  kind: RequestKind;
  /** False for reads, including those that are sent as POST. */
  mutates: boolean;
  /** The ids of the ranges that served it, filled in by the handlers. */
  ranges: string[];
}

export interface Reply {
  status: number;
  headers?: Record<string, string | number>;
  body?: string;
}

/** An error answer of the service, for a whole request or for one operation. */
export class CosmosError extends Error {
  override readonly name = 'CosmosError';

  constructor(
    readonly status: number,
    message: string,
    readonly subStatus = 0,
    readonly details: { retryAfterMs?: number; additionalErrorInfo?: string } = {},
  ) {
    super(message);
  }

  toReply(): Reply {
    const { retryAfterMs, additionalErrorInfo } = this.details;
    const code = STATUS_CODES[this.status]?.replaceAll(' ', '') ?? 'RetryWith';
    return {
      status: this.status,
      headers: {
        ...(this.subStatus && { 'x-ms-substatus': this.subStatus }),
        ...(retryAfterMs && { 'x-ms-retry-after-ms': retryAfterMs }),
      },
      body: JSON.stringify({ code, message: this.message, additionalErrorInfo }),
    };
  }
}

export function describeRequest(
  method: string,
  url: string,
  headers: IncomingHttpHeaders,
  body: Buffer,
): GatewayRequest {
  const request: GatewayRequest = {
    method,
    segments: [],
    headers,
    body,
    kind: 'metadata',
    mutates: false,
    ranges: [],
  };
  try {
    request.segments = url.split('?')[0].split('/').filter(Boolean).map(decodeURIComponent);
  } catch {
    throw new CosmosError(400, 'The request path is not correctly encoded.');
  }
  const plan = flag(request, 'x-ms-cosmos-is-query-plan-request');
  request.mutates = method !== 'GET' && !plan && !flag(request, 'x-ms-documentdb-isquery');
  if (request.segments[4] !== 'docs') return request;
  if (plan) request.kind = 'plan';
  else if (request.mutates) request.kind = flag(request, 'x-ms-cosmos-is-batch-request') ? 'batch' : 'write';
  else request.kind = request.segments.length > 5 ? 'read' : 'query';
  return request;
}

export function header(request: GatewayRequest, name: string): string | undefined {
  return request.headers[name]?.toString();
}

export function flag(request: GatewayRequest, name: string): boolean {
  return header(request, name)?.toLowerCase() === 'true';
}

export function parseJson(source: Buffer | string): unknown {
  if (typeof source !== 'string' && !isUtf8(source))
    throw new CosmosError(400, 'The request is not valid UTF-8.');
  try {
    return JSON.parse(source.toString());
  } catch {
    throw new CosmosError(400, 'The request holds invalid JSON.');
  }
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function parseObject<T>(source: Buffer | string): T {
  const value = parseJson(source);
  if (!isObject(value)) throw new CosmosError(400, 'The request must hold a JSON object.');
  return value as T;
}

export function json(status: number, value: object, headers?: Reply['headers']): Reply {
  return { status, headers, body: JSON.stringify(value) };
}
