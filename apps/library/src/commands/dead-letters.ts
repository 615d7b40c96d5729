import { hash } from 'node:crypto';
import { deadFileOf, Dispatcher, retryDeadFiles, type DeadFile } from '#jobs';
import { queueOf, withAccount, withBroker, type Context } from '#platform';
import type { Broker } from '#queue';
import { UsageError } from '#runtime';
import type { DeadLetter, DeadLetterOptions, PurgeOptions, RetryResult } from '../types.js';

function shortId(letter: DeadFile): string {
  return hash('sha256', letter.id).slice(0, 8);
}

function describe(letter: DeadFile): DeadLetter {
  const { task, reason, description, redeliveries, enqueuedAt, body } = letter;
  return {
    id: shortId(letter),
    job: task?.job,
    file: task?.file.name,
    part: task?.part && `${task.part.index + 1} of ${task.part.count}`,
    url: task?.file.url,
    reason,
    description,
    redeliveries,
    queuedAt: enqueuedAt.toISOString(),
    messageId: letter.id,
    body,
  };
}

/** Without `names`, all of them or all of one job; with an empty list, none. */
async function select(broker: Broker, job?: string, names?: readonly string[]): Promise<DeadFile[]> {
  const letters: DeadFile[] = [];
  const unmatched = new Set(names);
  for await (const peeked of broker.peekDeadLetters('files')) {
    const letter = deadFileOf(peeked);
    const matches = names?.filter((name) =>
      [shortId(letter), letter.id, letter.task?.file.name, letter.task?.job].includes(name),
    );
    if (matches?.length === 0 || (job && job !== letter.task?.job)) continue;
    matches?.forEach((name) => unmatched.delete(name));
    letters.push(letter);
  }
  if (unmatched.size > 0) throw new UsageError(`No dead letter matches ${[...unmatched].join(', ')}.`);
  return letters;
}

export function listDeadLetters(context: Context, { names }: DeadLetterOptions): Promise<DeadLetter[]> {
  return withBroker(context, async (broker) =>
    (await select(broker, context.settings.job, names)).map(describe),
  );
}

export function retryDeadLetters(context: Context, { names }: DeadLetterOptions): Promise<RetryResult> {
  return withBroker(context, async (broker) => {
    const letters = await select(broker, context.settings.job, names);
    const dispatcher = new Dispatcher(broker, queueOf('service-bus', context.settings));
    return withAccount(context, 'command', (account) =>
      retryDeadFiles(letters, broker, (address) => account.repository(address), {
        cosmos: account.cosmos,
        dispatcher,
      }),
    );
  });
}

export function purgeDeadLetters(
  context: Context,
  { names, confirm }: PurgeOptions,
): Promise<{ purged: number }> {
  return withBroker(context, async (broker) => {
    const letters = await select(broker, context.settings.job, names);
    if (letters.length === 0 || (confirm && !(await confirm(letters.length)))) return { purged: 0 };
    const chosen = new Set(letters.map((letter) => letter.id));
    return {
      purged: await broker.takeDeadLetters('files', (letter) => Promise.resolve(chosen.has(letter.id))),
    };
  });
}
