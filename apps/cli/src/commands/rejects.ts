import { listRejects } from '#library';
import { EXIT, optionsOf, type Invocation } from '../invocation.js';
import { printJson, printLine } from '../output.js';

const EXCERPT_SHOWN = 160;

export async function runRejects(invocation: Invocation): Promise<number> {
  const { args, settings, logger, streams } = invocation;
  const { job, rejects, unwritten, malformedLines } = await listRejects({
    ...optionsOf(invocation),
    job: args[0],
  });
  if (settings.json) {
    printJson({ job, rejects, unwritten, malformedLines });
  } else if (!settings.out) {
    if (rejects.length === 0) logger.info('No rejected records.');
    for (const { file, line, offset, reason, excerpt } of rejects) {
      printLine(`${file}:${line ?? `byte ${offset}`}: ${reason}`);
      if (excerpt)
        printLine(
          `    ${excerpt.slice(0, EXCERPT_SHOWN).toWellFormed()}${excerpt.length > EXCERPT_SHOWN ? '…' : ''}`,
        );
      if (!(await streams.drained())) break;
    }
  }
  return unwritten ? EXIT.failed : EXIT.ok;
}
