import { EnvHttpProxyAgent } from 'undici';

const NO_BYTES = Buffer.alloc(0);

export interface HttpRequest {
  origin: string;
  path: string;
  method: string;
  headers: Record<string, string>;
  body?: Buffer | string;
  /** Asked once a connection is ready, just before the first byte. False fails the request unsent. */
  isWanted?: () => boolean;
}

export interface HttpReply {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  body: Buffer;
  /** The body, decoded when it is first asked for. */
  readonly text: string;
}

class Reply implements HttpReply {
  status = 0;
  headers: HttpReply['headers'] = {};
  body: Buffer = NO_BYTES;
  private decoded?: string;

  get text(): string {
    return (this.decoded ??= this.body.toString());
  }
}

/** Keep-alive connections that honour HTTPS_PROXY and NO_PROXY. */
export class HttpPool {
  private readonly agent: EnvHttpProxyAgent;

  constructor(timeoutMs: number) {
    const noProxy = `${process.env.no_proxy ?? process.env.NO_PROXY ?? ''}`;
    this.agent = new EnvHttpProxyAgent({
      noProxy: noProxy === '*' ? noProxy : `${noProxy},localhost,127.0.0.1`,
      headersTimeout: timeoutMs,
      bodyTimeout: timeoutMs,
      keepAliveTimeout: 30_000,
    });
  }

  /** Rejects only when no whole reply came. */
  send({ isWanted, ...request }: HttpRequest): Promise<HttpReply> {
    return new Promise((resolve, reject) => {
      const reply = new Reply();
      const chunks: Buffer[] = [];
      this.agent.dispatch(request, {
        onRequestStart(controller) {
          if (isWanted?.() === false) controller.abort(new Error('The request was withdrawn.'));
        },
        onResponseStart(_controller, status, headers) {
          reply.status = status;
          reply.headers = headers;
        },
        onResponseData(_controller, chunk) {
          chunks.push(chunk);
        },
        onResponseEnd() {
          reply.body = chunks.length === 1 ? chunks[0] : Buffer.concat(chunks);
          resolve(reply);
        },
        onResponseError(_controller, error) {
          reject(error);
        },
      });
    });
  }

  close(): Promise<void> {
    return this.agent.destroy();
  }
}
