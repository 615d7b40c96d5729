import { isDeepStrictEqual } from 'node:util';
import type { Job, Mapping, SourceFile } from '#contracts';
import type { ContainerProbe } from './container-probe.js';
import { differsInKeyType } from './key-types.js';
import type { LoadHistory } from './load-history.js';
import type { Refusal } from './refusals.js';

export interface OtherIdsSearch {
  probe: ContainerProbe;
  mapping: Mapping;
  fresh: readonly SourceFile[];
  allowMixedKeys: boolean;
}

/** Whether the two read every file in the same way. */
export function isSameMapping(a: Mapping, b: Mapping): boolean {
  const settingsOf = ({ pinned, ...flags }: Mapping): object =>
    Object.fromEntries(
      Object.entries({ ...flags, pinnedFormat: pinned?.format, folders: pinned?.folders }).filter(
        ([, value]) => value !== undefined && value !== false,
      ),
    );
  return isDeepStrictEqual(settingsOf(a), settingsOf(b));
}

/** Its workers may yet store what the container does not show now. */
function isUnderWay({ queue, control, step }: Job): boolean {
  return queue.kind === 'service-bus' && control !== 'cancel' && step !== 'done';
}

/**
 * The files that another job has loaded with other ids or keys. Only a file at the same path counts: orders that name
 * their customers would otherwise be taken for those customers.
 */
export async function findOtherIds(
  { probe, mapping, fresh, allowMixedKeys }: OtherIdsSearch,
  others: readonly LoadHistory[],
): Promise<Refusal[]> {
  const refused = new Map<SourceFile, Refusal>();
  for (const history of others) {
    const { job, spec } = history.job;
    if (isSameMapping(spec.mapping, mapping)) continue;
    const shared = fresh.filter((file) => file.size > 0 && history.fileAt(file.path) && !refused.has(file));
    const rivals = (await probe.rivals(shared, mapping, spec.mapping)).filter(
      (rival) => !(allowMixedKeys && differsInKeyType(rival)),
    );
    if (rivals.length > 0 && (isUnderWay(history.job) || (await probe.findDouble(rivals))))
      for (const file of shared) refused.set(file, { kind: 'other-ids', file, job });
  }
  return [...refused.values()];
}
