import { mappingSchema, type Mapping } from '#contracts';
import { checkMapping } from '#mapping';
import type { ScanRequest } from '#scanner';
import { required, type Settings } from '#settings';

export function mappingOf(settings: Settings): Mapping {
  const mapping = mappingSchema.strip().parse(settings);
  checkMapping(mapping);
  return mapping;
}

/** Throws a `UsageError` for whatever is wrong with the settings by themselves. */
export function scanRequestOf(source: string, settings: Settings): ScanRequest {
  const { include, exclude, partitionKey, throughput, autoscale, statusContainer, statusThroughput } =
    settings;
  const { mode, restart, reloadChanged, maxRejects, maxRu, deferIndex } = settings;
  return {
    ...{ source, include, exclude, partitionKey, throughput, autoscale, statusContainer, statusThroughput },
    ...{ mode, restart, reloadChanged, maxRejects, maxRu, deferIndex },
    database: required(settings, 'database'),
    container: required(settings, 'container'),
    mapping: mappingOf(settings),
    lowPriority: settings.priority === 'low',
    splitBytes: settings.split,
    watch: settings.watch !== undefined,
  };
}
