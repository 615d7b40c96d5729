import { parseArgs } from 'node:util';
import type { ActionName } from './actions.js';
import { describeFailure, runSeed } from './run.js';

const { values } = parseArgs({
  options: {
    from: { type: 'string', default: '1' },
    seeds: { type: 'string', default: '1000' },
    /** Ids also repeat across files. */
    shared: { type: 'boolean', default: false },
    /** Choose among these alone, such as `write,scan,kill`. */
    actions: { type: 'string' },
    /** Also print every stored document, message and log line of a run that fails. */
    verbose: { type: 'boolean', default: false },
  },
});

const actions = values.actions?.split(',') as ActionName[] | undefined;
const states: Record<string, number> = {};
for (let seed = Number(values.from); seed < Number(values.from) + Number(values.seeds); seed++) {
  const result = await runSeed(seed, { actions, sharedIds: values.shared, verbose: values.verbose });
  const state = result.violation ? 'WRONG' : result.state;
  states[state] = (states[state] ?? 0) + 1;
  if (!result.violation) continue;
  console.log(describeFailure(seed, result));
  process.exitCode = 1;
}
console.log(states);
