import { pathId, type Job, type ListedFile } from '#contracts';

/*
 * A file that a scan holds back, because it is still being written or was refused, keeps its place in the order.
 * The job stores the scan that first saw it.
 */

type Held = Job['scan']['held'];

/** Workers read the job every few seconds, so it must stay small. */
const MOST_HELD = 2000;

/** Takes all that a listing would add, and returns it with those places. */
export function withHeldPlaces(added: ListedFile[], held: Held): ListedFile[] {
  if (!held) return added;
  return added.map((listed) => {
    const place = held[pathId(listed.file.path)] ?? Infinity;
    return place < (listed.place ?? listed.scan) ? { ...listed, place } : listed;
  });
}

export function placesOf(heldBack: readonly ListedFile[]): Held {
  const places = heldBack
    .slice(0, MOST_HELD)
    .map(({ file, place, scan }) => [pathId(file.path), place ?? scan] as const);
  return places.length > 0 ? Object.fromEntries(places) : undefined;
}
