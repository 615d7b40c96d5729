import { COMMANDS, flagOf, GROUPS, SETTINGS, settingsIn, variableOf, type GroupName } from '#settings';

function cell(text: string): string {
  return text.replace(/--[a-z][a-z-]*|\{\w+\}:\{\w+\}/g, '`$&`');
}

function section(group: GroupName): string[] {
  const commands = Object.entries(COMMANDS).filter(([, { groups }]) =>
    (groups as readonly string[]).includes(group),
  );
  const rows = settingsIn(group).map((name) => {
    const { value, help, default: usual } = SETTINGS[name];
    const flag = value ? `${flagOf(name)} ${value}` : flagOf(name);
    return `| \`${flag}\` | \`${variableOf(name)}\` | ${cell(help)}${value && usual ? ` Default: \`${usual}\`.` : ''} |`;
  });
  const users = commands.map(([name]) => `\`${name}\``).join(', ');
  return [
    `## ${group}`,
    '',
    `For ${users}.`,
    '',
    '| Flag | Variable | Meaning |',
    '| - | - | - |',
    ...rows,
    '',
  ];
}

/** The text of docs/settings.md. */
export function settingsPage(): string {
  return [
    '# Commands and settings',
    '',
    '<!-- Generated from libs/settings by "npm run docs". -->',
    '',
    '| Command | Does |',
    '| - | - |',
    ...Object.entries(COMMANDS).map(
      ([name, { args, help }]) => `| \`${[name, ...args].join(' ')}\` | ${help} |`,
    ),
    '',
    'Each setting is a flag and an environment variable; the flag wins. `--env-file FILE` loads variables that are not set yet, and stops at a name in it that looks like a misspelt setting.',
    'A switch is `true` or `false` as a variable. A list has commas between its items, and its flag may be repeated.',
    '',
    'Results go to stdout, and progress and logs to stderr. With `--json` the result is one JSON object, or `{"error": …}`.',
    '',
    '| Exit code | Meaning |',
    '| - | - |',
    '| 0 | Everything is stored |',
    '| 1 | Failed, cancelled or stopped |',
    '| 2 | Wrong usage or settings |',
    '| 3 | Finished, but some records were not stored: they were rejected, or [differ from another with their id](order.md#records-that-differ) |',
    '',
    ...(Object.keys(GROUPS) as GroupName[]).flatMap(section),
  ].join('\n');
}
