import { createInterface } from 'node:readline/promises';
import { listDeadLetters, purgeDeadLetters, retryDeadLetters, type DeadLetterOptions } from '#library';
import { formatCount, UsageError } from '#runtime';
import type { Settings } from '#settings';
import { EXIT, optionsOf, type Invocation } from '../invocation.js';
import { printJson, printLine, printTable } from '../output.js';

const COLUMNS = ['id', 'job', 'file', 'reason', 'description'] as const;

async function confirmed(question: string): Promise<boolean> {
  if (!process.stdin.isTTY)
    throw new UsageError(`${question} There is no terminal to ask on, so give --yes.`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => '');
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

const ACTIONS: Record<string, (options: DeadLetterOptions, settings: Settings) => Promise<void>> = {
  async list(options, { json }) {
    const letters = await listDeadLetters(options);
    if (json) return printJson({ deadLetters: letters.map((letter) => ({ ...letter, body: undefined })) });
    if (letters.length === 0) return printLine('No dead letters.');
    const rows = letters
      .map((letter) => (letter.part ? { ...letter, file: `${letter.file} (${letter.part})` } : letter))
      .map((letter) => COLUMNS.map((column) => letter[column] ?? '-'));
    printTable([COLUMNS.map((column) => column.toUpperCase()), ...rows]);
  },

  async show(options, { json }) {
    const letters = await listDeadLetters(options);
    if (json) return printJson({ deadLetters: letters });
    for (const letter of letters) {
      const fields = Object.entries({ ...letter, body: JSON.stringify(letter.body) });
      printTable(fields.flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]])));
      printLine();
    }
  },

  async retry(options, { json }) {
    const result = await retryDeadLetters(options);
    if (json) return printJson(result);
    printLine(`Queued again: ${formatCount(result.retried)}.`);
    if (result.obsolete > 0)
      printLine(
        `Removed, as the file has since been loaded, queued or changed: ${formatCount(result.obsolete)}.`,
      );
  },

  async purge(options, { json, yes }) {
    const confirm = (count: number): Promise<boolean> =>
      confirmed(
        `Delete ${formatCount(count)} dead letters? Their files stay failed until they are scanned again.`,
      );
    const result = await purgeDeadLetters({ ...options, confirm: yes ? undefined : confirm });
    if (json) printJson(result);
    else printLine(`Deleted: ${formatCount(result.purged)}.`);
  },
};

export async function runDlq(invocation: Invocation): Promise<number> {
  const [action, ...names] = invocation.args;
  if (!Object.hasOwn(ACTIONS, action))
    throw new UsageError(`dlq takes one of: ${Object.keys(ACTIONS).join(' ')}.`);
  await ACTIONS[action](
    { ...optionsOf(invocation), names: names.length > 0 ? names : undefined },
    invocation.settings,
  );
  return EXIT.ok;
}
