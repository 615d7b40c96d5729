import { Lifetime } from '#runtime';
import { azuriteConnectionString, uploadFolder } from '#sandbox';
import { EXIT, stopSignal, type Invocation } from '../invocation.js';
import { SAMPLES, startLocalServers } from '../local-servers.js';
import { printJson, printLine } from '../output.js';

async function seed(azurite: string, json: boolean): Promise<number> {
  await uploadFolder(azuriteConnectionString(azurite), 'samples', SAMPLES);
  if (json) printJson({ source: 'az://samples' });
  else printLine('The samples are in az://samples.');
  return EXIT.ok;
}

export async function runSandbox(invocation: Invocation): Promise<number> {
  const { settings, logger } = invocation;
  if (settings.seedAzurite) return seed(settings.seedAzurite, settings.json);
  const lifetime = new Lifetime(stopSignal(invocation));
  const servers = await startLocalServers(logger, settings);
  if (settings.json) printJson(servers.env);
  else for (const [name, value] of Object.entries(servers.env)) printLine(`export ${name}='${value}'`);
  logger.info('The sandbox keeps its data in memory. Stop it with Ctrl-C.');
  await lifetime.ended();
  await servers.close();
  return EXIT.ok;
}
