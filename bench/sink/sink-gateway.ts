import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { finished } from 'node:stream/promises';
import { messageOf, sleep } from '#runtime';
import { authorize } from '../../libs/sandbox/src/cosmos/auth.js';
import type { Container } from '../../libs/sandbox/src/cosmos/container.js';
import { describeRequest, CosmosError, type Reply } from '../../libs/sandbox/src/cosmos/exchange.js';
import { type CosmosOptions, Gateway } from '../../libs/sandbox/src/cosmos/gateway.js';
import { serveMetadata } from '../../libs/sandbox/src/cosmos/metadata-routes.js';
import { MAX_PARTITION_RU } from '../../libs/sandbox/src/cosmos/request-units.js';
import { Regions } from '../../libs/sandbox/src/cosmos/regions.js';
import { BatchCounter } from './batch-counter.js';
import { CONTAINER, DATABASE, type SinkSpec } from './protocol.js';

const LINK = `/dbs/${DATABASE}/colls/${CONTAINER}`;

/** The sandbox's gateway, with a short cut for batches to the data container. */
export class SinkGateway extends Gateway {
  override readonly regions: Regions;
  readonly container: Container;
  readonly counter: BatchCounter;
  private stalled?: Promise<void>;

  constructor(
    private readonly spec: SinkSpec,
    tls: CosmosOptions['tls'],
    onFirstWrite: () => void,
  ) {
    const { key: partitionKey, partitions, latencyMs, ration } = spec;
    super({ tls, latencyMs, throttle: ration !== undefined });
    const throughput = { ru: ration?.ru ?? partitions * MAX_PARTITION_RU, autoscale: false };
    this.account.createDatabase(DATABASE);
    // For this container alone: the status container gets the partitions that its RU/s imply.
    this.account.options.partitions = partitions;
    this.container = this.account.createContainer(DATABASE, { id: CONTAINER, partitionKey }, throughput);
    this.account.options.partitions = undefined;
    this.counter = new BatchCounter(this.container, ration, onFirstWrite, spec.reload);
    this.regions = new Regions({ tls }, (message, response) => {
      this.dispatch(message, response).catch(() => response.destroy());
    });
  }

  private async dispatch(message: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = '', url = '', headers } = message;
    const byRid = `/${this.container.resource._self}`;
    if (method === 'GET' && url.startsWith(byRid)) {
      // The Java SDK reads the ranges by resource id, and the sandbox knows only names.
      const request = describeRequest(method, url.replace(byRid, `${LINK}/`), headers, Buffer.alloc(0));
      return this.answer(response, () => serveMetadata(request, this.account));
    }
    if (this.spec.store || !headers['x-ms-cosmos-is-batch-request'] || !url.startsWith(`${LINK}/docs`))
      return this.handle(message, response);

    const chunks: Buffer[] = [];
    await finished(message.on('data', (chunk: Buffer) => chunks.push(chunk)));
    const { stall } = this.spec;
    if (stall && this.counter.accepted >= stall.afterDocuments) {
      await (this.stalled ??= sleep(stall.seconds * 1000));
      if (message.socket.destroyed) return;
    }
    return this.answer(response, () => {
      const request = describeRequest(method, url, headers, Buffer.concat(chunks));
      authorize(request, this.key, {});
      return this.counter.serve(request);
    });
  }

  private async answer(response: ServerResponse, serve: () => Reply): Promise<void> {
    let reply: Reply;
    try {
      reply = serve();
    } catch (error) {
      reply = (error instanceof CosmosError ? error : new CosmosError(400, messageOf(error))).toReply();
    }
    if (this.spec.latencyMs) await sleep(this.spec.latencyMs);
    const { status, headers, body = '' } = reply;
    response.writeHead(status, {
      'x-ms-activity-id': randomUUID(),
      'content-type': 'application/json',
      'content-length': Buffer.byteLength(body),
      ...headers,
    });
    response.end(body);
  }
}
