import type { Path } from './json/field.js';

/** Reads `a`, `a.b` or `/a/b`. After a slash a name may be quoted, as in Cosmos DB's own paths: `/"a/b"`. */
export function parsePath(text: string): Path {
  if (!text.startsWith('/')) return text.split('.');
  return [...text.matchAll(/\/(?:"([^"]*)"(?=\/|$)|([^/]*))/g)].map((match) => match[1] ?? match[2]);
}

/** The path as a user would type it. */
export function showPath(path: Path): string {
  if (!path.some((name) => /[./]/.test(name))) return path.join('.');
  return path.map((name) => (name.includes('/') ? `/"${name}"` : `/${name}`)).join('');
}

/** Whether `path` is `parent` or lies below it. */
export function isWithin(path: Path, parent: Path): boolean {
  return parent.every((name, level) => path[level] === name);
}

export function isSame(a: Path, b: Path): boolean {
  return a.length === b.length && isWithin(a, b);
}

export function overlap(a: Path, b: Path): boolean {
  return isWithin(a, b) || isWithin(b, a);
}
