/*
 * A generated id is made from the row as format 1 rendered it. So that one pass gives both renderings, a value
 * that differs carries the two between control characters, which JSON text never holds.
 */
import type { Render } from './parquet-values.js';

// eslint-disable-next-line no-control-regex
const VERSIONS = /\x01([^\x02]*)\x02([^\x03]*)\x03/g;

export function twoVersions(original: string, current: string): string {
  return original === current ? current : `\x01${original}\x02${current}\x03`;
}

export function hasVersions(json: string): boolean {
  return json.includes('\x01');
}

export function versionsOf(json: string): [original: string, current: string] {
  return [json.replace(VERSIONS, '$1'), json.replace(VERSIONS, '$2')];
}

/** @param current Gives undefined for a value that is rendered as it was. */
export function renderBoth(original: Render, current: Render): Render {
  return (value) => {
    const json = current(value);
    if (json === undefined) return original(value);
    try {
      return twoVersions(original(value) ?? json, json);
    } catch {
      // Format 1 could not read this value, so it gave the row no id.
      return json;
    }
  };
}
