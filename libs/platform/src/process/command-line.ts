import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { parseEnv } from 'node:util';
import { Command, Option } from 'commander';
import { messageOf, UsageError } from '#runtime';
import { checkVariables, COMMANDS, flagOf, SETTINGS, settingsIn, variableOf } from '#settings';
import type { CommandName, Flags, SettingName } from '#settings';

export interface CommandLine {
  command: CommandName;
  args: string[];
  flags: Flags;
  envFile?: string;
}

function optionFor(name: SettingName): Option {
  const { value, help, default: usual } = SETTINGS[name];
  const notes = [value && usual && `default: ${usual}`, variableOf(name)].filter(Boolean).join('; ');
  return new Option(value ? `${flagOf(name)} <${value}>` : flagOf(name), `${help} (${notes})`);
}

/** Throws commander's error after printing help, the version or what is wrong with the arguments. */
export function parseCommandLine(argv: string[]): CommandLine {
  const { version } = createRequire(import.meta.url)('#package') as { version: string };
  const program = new Command('cosmos-ingest')
    .description('Load files from Blob Storage, Data Lake or disk into Azure Cosmos DB.')
    .version(version)
    .option('--env-file <FILE>', 'Load environment variables from this file')
    .addHelpText('after', '\nThe Java tool’s arguments work too: cosmos-ingest -conf settings.properties …')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  let parsed: CommandLine | undefined;
  for (const [name, spec] of Object.entries(COMMANDS)) {
    const command = program.command(name).description(spec.help);
    const flags: Flags = {};
    for (const argument of spec.args) command.argument(argument);
    for (const group of spec.groups) {
      for (const setting of settingsIn(group)) {
        const option = optionFor(setting).helpGroup(`${group}:`);
        command.addOption(option).on(`option:${option.name()}`, (value?: string) => {
          (flags[setting] ??= []).push(value ?? 'true');
        });
      }
    }
    command.action(() => {
      parsed = {
        command: name as CommandName,
        args: command.args,
        flags,
        ...program.opts<{ envFile?: string }>(),
      };
    });
  }
  program.parse(argv, { from: 'user' });
  return parsed!;
}

function readEnvFile(path: string): NodeJS.Dict<string> {
  try {
    // The decoder drops a byte-order mark, which would otherwise hide the first variable.
    return parseEnv(new TextDecoder().decode(readFileSync(path)));
  } catch (error) {
    throw new UsageError(`--env-file cannot be read: ${messageOf(error)}`);
  }
}

/** Parses the arguments, and loads those variables of `--env-file` that the environment lacks. */
export function readCommandLine(argv: string[]): CommandLine {
  const line = parseCommandLine(argv);
  if (line.envFile) {
    const variables = readEnvFile(line.envFile);
    checkVariables(Object.keys(variables), line.envFile);
    for (const [name, value] of Object.entries(variables)) process.env[name] ??= value;
  }
  return line;
}
