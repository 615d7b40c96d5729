import type { SandboxAccount, Offer } from './account.js';
import type { Container } from './container.js';
import { flag, type GatewayRequest, header, json, parseObject, CosmosError, type Reply } from './exchange.js';
import { type ContainerDefinition, offerResource, rangesResource, type Throughput } from './resources.js';
import { parseQuery } from './sql.js';

interface OfferBody {
  content?: { offerThroughput?: number; offerAutopilotSettings?: { maxThroughput?: number } };
}

/** Serves databases, containers, ranges and offers. */
export function serveMetadata(request: GatewayRequest, account: SandboxAccount): Reply {
  const { segments, body, mutates } = request;
  const [, name, , containerId] = segments;
  if (segments[0] === 'offers' && account.options.serverless) {
    throw new CosmosError(400, 'Reading or replacing offers is not supported for serverless accounts.');
  }
  const shape = segments.map((segment, i) => (i % 2 === 0 ? segment : '*')).join('/');
  switch (`${mutates ? request.method : 'GET'} ${shape}`) {
    case 'GET dbs':
      return feed(
        request,
        'Databases',
        [...account.databases.values()].map(({ resource }) => resource),
      );
    case 'POST dbs':
      return json(
        201,
        account.createDatabase(parseObject<{ id: string }>(body).id, throughputOf(request)).resource,
      );
    case 'GET dbs/*':
      return json(200, account.database(name).resource);
    case 'DELETE dbs/*':
      account.deleteDatabase(name);
      return { status: 204 };
    case 'GET dbs/*/colls':
      return feed(
        request,
        'DocumentCollections',
        [...account.database(name).containers.values()].map(({ resource }) => resource),
      );
    case 'POST dbs/*/colls':
      return json(201, account.createContainer(name, parseObject(body), throughputOf(request)).resource);
    case 'GET dbs/*/colls/*':
      return readContainer(request, containerOf(request, account));
    case 'PUT dbs/*/colls/*':
      return replaceContainer(request, containerOf(request, account));
    case 'DELETE dbs/*/colls/*':
      account.deleteContainer(name, containerId);
      return { status: 204 };
    case 'GET dbs/*/colls/*/pkranges':
      return readRanges(request, containerOf(request, account));
    case 'GET offers':
      return feed(request, 'Offers', [...account.offers.values()].map(resourceOf));
    case 'GET offers/*':
    case 'PUT offers/*':
      return serveOffer(request, account);
    default:
      throw new CosmosError(405, `The sandbox does not serve ${request.method} ${shape}.`);
  }
}

/** The container that a request addresses, unless the client means an earlier one of that name. */
export function containerOf(request: GatewayRequest, account: SandboxAccount): Container {
  const container = account.container(request.segments[1], request.segments[3]);
  const intended = header(request, 'x-ms-cosmos-intended-collection-rid');
  if (intended && intended !== container.resource._rid) {
    throw new CosmosError(
      400,
      'Collection rid provided by the user does not match the existing collection.',
      1024,
    );
  }
  return container;
}

function feed(request: GatewayRequest, name: string, resources: object[]): Reply {
  const query = request.method === 'POST' && parseQuery(request.body);
  const rows = query
    ? resources.flatMap((resource) => query.rows(resource).map(([value]) => value))
    : resources;
  return json(200, { _rid: '', [name]: rows, _count: rows.length });
}

function throughputOf(request: GatewayRequest): Throughput | undefined {
  const manual = header(request, 'x-ms-offer-throughput');
  const autoscale = header(request, 'x-ms-cosmos-offer-autopilot-settings');
  if (manual && autoscale) throw new CosmosError(400, 'Throughput is either manual or autoscale.');
  if (autoscale)
    return { ru: parseObject<{ maxThroughput: number }>(autoscale).maxThroughput, autoscale: true };
  return manual ? { ru: Number(manual), autoscale: false } : undefined;
}

function readContainer(request: GatewayRequest, { resource, store, indexProgress }: Container): Reply {
  const kilobytes = Math.ceil(store.bytes / 1024);
  const sizes = `documentSize=${Math.floor(kilobytes / 1024)};documentsSize=${kilobytes}`;
  const quota = flag(request, 'x-ms-documentdb-populatequotainfo') && {
    'x-ms-resource-usage': `${sizes};documentsCount=${store.count};collectionSize=${kilobytes};`,
    'x-ms-documentdb-collection-index-transformation-progress': indexProgress,
  };
  return json(200, resource, { etag: resource._etag, ...quota });
}

function replaceContainer(request: GatewayRequest, container: Container): Reply {
  const { _etag } = container.resource;
  if ((header(request, 'if-match') ?? _etag) !== _etag)
    throw new CosmosError(412, 'The container has changed.');
  container.redefine(parseObject<ContainerDefinition>(request.body));
  return readContainer(request, container);
}

/** As an incremental feed, gives only the ranges that are newer than the client's ETag. */
function readRanges(request: GatewayRequest, { resource, partitions }: Container): Reply {
  const incremental = header(request, 'a-im')?.toLowerCase() === 'incremental feed';
  const known = (incremental && Number(header(request, 'if-none-match')?.replaceAll('"', ''))) || 0;
  const ranges = partitions.ranges.filter(({ version }) => version > known);
  const headers = { etag: `"${partitions.version}"` };
  return ranges.length > 0 ? json(200, rangesResource(resource, ranges), headers) : { status: 304, headers };
}

function resourceOf({ owner, throughput }: Offer): ReturnType<typeof offerResource> {
  return offerResource(owner, throughput);
}

function serveOffer(request: GatewayRequest, account: SandboxAccount): Reply {
  const offer = [...account.offers.values()].find(
    (candidate) => resourceOf(candidate).id === request.segments[1],
  );
  if (!offer) throw new CosmosError(404, 'Resource Not Found: offer.');
  if (request.mutates) {
    const { content } = parseObject<OfferBody>(request.body);
    offer.set(
      Number(
        offer.throughput.autoscale
          ? content?.offerAutopilotSettings?.maxThroughput
          : content?.offerThroughput,
      ),
    );
  }
  return json(200, resourceOf(offer), { 'x-ms-cosmos-min-throughput': offer.minimum });
}
