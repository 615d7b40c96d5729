import { existsSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { TABLE_MARKERS, type TableMarker, tableRefusal } from './table-formats.js';

function isMarked(root: string, { folder, file }: TableMarker): boolean {
  const path = join(root, folder);
  if (!existsSync(path)) return false;
  try {
    return !file || readdirSync(path).some((name) => file.test(name));
  } catch {
    return false; // It is a file, or somebody else's folder.
  }
}

/**
 * Throws a `UsageError` if the folder is, or lies in, a table whose files hold dead rows.
 *
 * @param cleared The folders that this listing has found to be in none.
 */
export function refuseTableAround(folder: string, cleared: Set<string>): void {
  for (let root = folder; !cleared.has(root); root = dirname(root)) {
    const marker = TABLE_MARKERS.find((marker) => isMarked(root, marker));
    if (marker) throw tableRefusal(root, marker);
    cleared.add(root);
  }
}
