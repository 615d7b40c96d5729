import { readdirSync } from 'node:fs';
import { URL } from 'node:url';
import js from '@eslint/js';
import ts from 'typescript-eslint';

const tests = ['**/*.spec.ts', '**/*.fixture.ts'];

/** Modules that only some folders may import. */
const owned = [
  { modules: '^#(scanner|ingester|tracker)$', owners: ['apps/library'] },
  { modules: '^#library$', owners: ['apps/cli'] },
  { modules: '^#platform/process$', owners: ['apps/cli', 'apps/scanner', 'apps/ingester', 'apps/tracker'] },
  { modules: '^(prom-client|@nestjs/platform-express)$', owners: ['libs/platform'] },
  { modules: '^#sandbox$', owners: ['apps/cli'] },
  { modules: '^@azure/(cosmos|core-rest-pipeline)', owners: ['libs/cosmos', 'libs/sandbox'] },
  { modules: '^@azure/service-bus', owners: ['libs/queue'] },
  { modules: '^@azure/storage-', owners: ['libs/sources', 'libs/sandbox'] },
  { modules: '^@azure/identity', owners: ['libs/runtime'] },
];

/** The import rules of one app or library. They are matched on syntax, so that they hold for import() too. */
function importRules(folder, files = [`${folder}/src/**/*.ts`], also = []) {
  const refused = [
    ...owned
      .filter(({ owners }) => !owners.includes(folder))
      .map(({ modules, owners }) => [modules, `Only ${owners.join(' and ')} may import this.`]),
    ['^(\\.\\./)+.*\\b(src|apps|libs)/', 'Import another app or library by its #name.'],
    ...also,
  ];
  const rules = refused.map(([modules, message]) => ({
    selector: `:matches(ImportDeclaration, ImportExpression, ExportNamedDeclaration, ExportAllDeclaration)[source.value=/${modules.replaceAll('/', '\\x2f')}/]`,
    message,
  }));
  return { files, ignores: tests, rules: { 'no-restricted-syntax': ['error', ...rules] } };
}

const folders = ['apps', 'libs'].flatMap((parent) =>
  readdirSync(new URL(parent, import.meta.url)).map((name) => `${parent}/${name}`),
);

export default ts.config(
  { ignores: ['dist', '.cache'] },
  js.configs.recommended,
  {
    files: ['**/*.ts'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    files: ['**/*.ts'],
    ignores: tests,
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  // The dashboard's page brings the browser's globals into the one TypeScript program.
  {
    files: ['**/*.ts'],
    ignores: ['apps/tracker/web/**', 'test/browser/**'],
    rules: {
      'no-restricted-globals': [
        'error',
        'name',
        'status',
        'event',
        'length',
        'origin',
        'location',
        'document',
        'window',
        'open',
        'close',
        'stop',
        'top',
        'parent',
        'self',
      ],
    },
  },
  ...folders.map((folder) => importRules(folder)),
  {
    ...importRules('apps/cli', undefined, [
      ['^#sandbox$', 'Only the sandbox and demo commands may import this.'],
    ]),
    ignores: [...tests, 'apps/cli/src/local-servers.ts', 'apps/cli/src/commands/{sandbox,demo}.ts'],
  },
  { files: tests, extends: [ts.configs.disableTypeChecked] },
);
