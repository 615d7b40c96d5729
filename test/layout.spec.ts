import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ROOT } from './support/cli-process.js';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const { imports, dependencies } = JSON.parse(read('package.json'));
const sources = ['apps', 'libs']
  .flatMap((top) => readdirSync(join(ROOT, top), { recursive: true }).map((name) => join(top, name)))
  .filter((path) => /(?<!\.spec|\.fixture)\.ts$/.test(path));

/** Of static, dynamic and type-only imports alike. */
const specifiersOf = (path) =>
  [...read(path).matchAll(/(?:\bfrom |\bimport\()'([^']+)'/g)].map(([, name]) => name);

function resolve(from, name) {
  if (name.startsWith('.')) return join(dirname(from), name.replace(/\.js$/, '.ts'));
  const key =
    name in imports
      ? name
      : Object.keys(imports).find((each) => each.endsWith('*') && name.startsWith(each.slice(0, -1)));
  const target = key && imports[key].source;
  return target && join(target.replace('*', name.slice(key.length - 1)));
}

test('no module imports itself, however indirectly', () => {
  const unvisited = new Set(sources);
  const cycles = [];
  function visit(path, trail) {
    if (trail.includes(path)) cycles.push([...trail.slice(trail.indexOf(path)), path].join(' > '));
    if (!unvisited.delete(path)) return;
    for (const name of specifiersOf(path)) visit(resolve(path, name), [...trail, path]);
  }
  for (const path of sources) visit(path, []);
  expect(resolve('', '#platform/nest')).toBe(join('libs/platform/src/nest/index.ts'));
  expect(cycles).toEqual([]);
});

test('a package whose private parts we use is pinned', () => {
  const reachedInto = sources
    .flatMap(specifiersOf)
    .flatMap((name) => /^((?:@[\w-]+\/)?[\w-]+)\/(?:src|lib|dist)\//.exec(name)?.[1] ?? []);
  // These are used through members that their documentation does not promise.
  const others = ['@azure/cosmos', '@azure/service-bus', '@zeit/cosmosdb-query', 'papaparse', 'rhea'];
  expect([...reachedInto, ...others].filter((name) => /^\D/.test(dependencies[name] ?? '0'))).toEqual([]);
});
