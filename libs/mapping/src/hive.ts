import { unescape } from 'node:querystring';
import { Field } from './json/field.js';
import { isPresent } from './json/scanner.js';
import { isSame } from './paths.js';
import type { Plan } from './plan.js';
import { rewrite } from './rewrite.js';
import type { Step } from './steps.js';

/** The fields that folders such as `year=2026/` give to every record of a file. */
export function folderFields(fileName: string): Map<string, string> {
  const pairs = fileName
    .split('/')
    .slice(0, -1)
    .map((folder) => /^([^=]+)=(.+)$/.exec(folder));
  return new Map(pairs.filter((pair) => pair !== null).map((pair) => [unescape(pair[1]), unescape(pair[2])]));
}

function folderValue(text: string, keepText: boolean): string {
  if (text === '__HIVE_DEFAULT_PARTITION__') return 'null';
  const isNumber = !keepText && /^-?\d+(\.\d+)?$/.test(text);
  return isNumber ? text.replace(/^(-?)0+(?=\d)/, '$1') : JSON.stringify(text);
}

/** Adds the folders' fields to each record that does not have them itself. */
export function hiveStep(folders: Map<string, string>, types: Plan['types']): Step {
  const root = new Field();
  const fields = [...folders].map(([name, text]) => {
    const keepText = types.some(([path, type]) => type === 'string' && isSame(path, [name]));
    return { field: root.watch([name], true), json: folderValue(text, keepText) };
  });
  return {
    root,
    apply() {
      for (const { field, json } of fields) field.value = isPresent(field) ? undefined : json;
      return rewrite(root);
    },
  };
}
