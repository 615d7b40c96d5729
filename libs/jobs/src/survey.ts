import type { PartitionKeyDefinition } from '#contracts';
import {
  describeContainer,
  newPartitionKey,
  type ContainerInfo,
  type ContainerPlan,
  type Cosmos,
} from '#cosmos';
import { UsageError } from '#runtime';
import { statusContainerPlan } from './status-container.js';
import { checkStatusContainer } from './cosmos-account.js';

/** Where a job goes. The key and the throughputs are used only to create what is missing. */
export interface TargetRequest {
  database: string;
  container: string;
  partitionKey?: string[];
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

export async function surveyContainers(cosmos: Cosmos, request: TargetRequest): Promise<Survey> {
  const { database, container, statusContainer, throughput, autoscale } = request;
  if (container === statusContainer) throw new UsageError('--container and --status-container must differ.');
  const [target, status] = await Promise.all([
    describeContainer(cosmos, { database, container }),
    describeContainer(cosmos, { database, container: statusContainer }),
  ]);
  if (status) checkStatusContainer(status);
  const partitionKey = partitionKeyFor(request, target);
  const missing = [
    ...(target ? [] : [{ database, container, keyPaths: partitionKey.paths, throughput, autoscale }]),
    ...(status ? [] : [statusContainerPlan(database, statusContainer, request.statusThroughput)]),
  ];
  return { target, partitionKey, missing };
}

/** The key of an existing container, or the one that it will be created with. */
export function partitionKeyFor(
  { database, container, partitionKey: paths }: Omit<TargetRequest, 'statusContainer'>,
  target?: ContainerInfo,
): PartitionKeyDefinition {
  if (!target) {
    if (paths) return newPartitionKey(paths);
    throw new UsageError(
      `The container ${database}/${container} does not exist. To create it, give --partition-key.`,
    );
  }
  const actual = target.partitionKey.paths.join();
  if (actual === '')
    throw new UsageError(`The container ${container} has no partition key, which is not supported.`);
  if (paths && paths.join() !== actual) {
    throw new UsageError(
      `--partition-key is ${paths.join()}, but the container ${container} is keyed on ${actual}.`,
    );
  }
  return target.partitionKey;
}
