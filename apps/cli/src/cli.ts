import type { Program } from '#platform/process';
import type { CommandName } from '#settings';
import type { Command } from './invocation.js';

/** Each command is loaded only when it runs, so that help and mistakes are answered at once. */
const LOADERS: Record<CommandName, () => Promise<Command>> = {
  import: async () => (await import('./commands/import.js')).runImport,
  scan: async () => (await import('./commands/scan.js')).runScan,
  ingester: async () => (await import('./commands/services.js')).runIngester,
  tracker: async () => (await import('./commands/services.js')).runTracker,
  status: async () => (await import('./commands/status.js')).runStatus,
  pause: async () => (await import('./commands/control.js')).runPause,
  resume: async () => (await import('./commands/control.js')).runResume,
  cancel: async () => (await import('./commands/control.js')).runCancel,
  limit: async () => (await import('./commands/control.js')).runLimit,
  forget: async () => (await import('./commands/control.js')).runForget,
  rejects: async () => (await import('./commands/rejects.js')).runRejects,
  dlq: async () => (await import('./commands/dlq.js')).runDlq,
  plan: async () => (await import('./commands/plan.js')).runPlan,
  verify: async () => (await import('./commands/verify.js')).runVerify,
  query: async () => (await import('./commands/query.js')).runQuery,
  export: async () => (await import('./commands/export.js')).runExport,
  doctor: async () => (await import('./commands/doctor.js')).runDoctor,
  sandbox: async () => (await import('./commands/sandbox.js')).runSandbox,
  demo: async () => (await import('./commands/demo.js')).runDemo,
};

/** Runs a command line, and resolves to its exit code. */
export async function runCli(program: Program): Promise<number> {
  const { argv } = program;
  if (argv.includes('-conf') && !Object.hasOwn(LOADERS, argv[0]))
    return (await import('./java/run-java.js')).runJava(program);
  const invocation = program.parse();
  return (await LOADERS[invocation.command]())(invocation);
}
