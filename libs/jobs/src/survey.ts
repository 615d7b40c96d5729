import type { PartitionKeyDefinition } from '#contracts';
import {
  describeContainer,
  newPartitionKey,
  type ContainerDefinition,
  type ContainerInfo,
  type ContainerPlan,
  type Cosmos,
} from '#cosmos';
import { UsageError } from '#runtime';
import { statusContainerPlan } from './status-container.js';
import { checkStatusContainer } from './cosmos-account.js';

/** Where a job goes. The key, the definition and the throughputs are used only to create what is missing. */
export interface TargetRequest {
  database: string;
  container: string;
  partitionKey?: string[];
  definition?: ContainerDefinition;
  deferIndex?: boolean;
  throughput?: number;
  autoscale?: number;
  statusContainer: string;
  statusThroughput?: number;
}

/** The two containers of a job, as they are before anything is created. */
export interface Survey {
  target?: ContainerInfo;
  partitionKey: PartitionKeyDefinition;
  missing: ContainerPlan[];
}

/** Time to live needs the index, and vector and full-text indexes cannot be relied on to come back. */
function checkKeepsIndex({ defaultTtl, indexingPolicy = {} }: ContainerDefinition = {}): void {
  if (indexingPolicy.vectorIndexes?.length || indexingPolicy.fullTextIndexes?.length)
    throw new UsageError(
      '--defer-index cannot be used: a vector or full-text index must exist from the start.',
    );
  if (defaultTtl !== undefined)
    throw new UsageError('--defer-index cannot be used: the container uses TTL, which needs its index.');
}

export async function surveyContainers(cosmos: Cosmos, request: TargetRequest): Promise<Survey> {
  const { database, container, statusContainer, definition, throughput, autoscale } = request;
  if (container === statusContainer) throw new UsageError('--container and --status-container must differ.');
  const [target, status] = await Promise.all([
    describeContainer(cosmos, { database, container }),
    describeContainer(cosmos, { database, container: statusContainer }),
  ]);
  if (status) checkStatusContainer(status);
  const partitionKey = partitionKeyFor(request, target);
  if (request.deferIndex) checkKeepsIndex(target?.definition ?? definition);
  const missing = [
    ...(target
      ? []
      : [{ database, container, keyPaths: partitionKey.paths, definition, throughput, autoscale }]),
    ...(status ? [] : [statusContainerPlan(database, statusContainer, request.statusThroughput)]),
  ];
  return { target, partitionKey, missing };
}

/** The key of an existing container, or the one that it will be created with. */
export function partitionKeyFor(
  { database, container, partitionKey, definition }: Omit<TargetRequest, 'statusContainer'>,
  target?: ContainerInfo,
): PartitionKeyDefinition {
  const paths = partitionKey ?? definition?.partitionKey?.paths;
  if (!target) {
    if (paths) return newPartitionKey(paths, definition);
    throw new UsageError(
      `The container ${database}/${container} does not exist. To create it, give --partition-key.`,
    );
  }
  const actual = target.partitionKey.paths.join();
  if (actual === '')
    throw new UsageError(`The container ${container} has no partition key, which is not supported.`);
  if (paths && paths.join() !== actual) {
    throw new UsageError(
      `${partitionKey ? '--partition-key' : 'The key in --container-definition'} is ${paths.join()}, but the container ${container} is keyed on ${actual}.`,
    );
  }
  return target.partitionKey;
}
