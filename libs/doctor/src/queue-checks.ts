import { probeServiceBus, type QueueProbe, type ServiceBusOptions } from '#queue';
import { Examination, type Check, type Finding } from './examination.js';

const REQUEST_MS = 5000;
const REACH =
  'Check the namespace’s name, and that this machine can reach it on port 5671 (AMQP), which no HTTPS proxy carries.';

function judge(facts: Awaited<ReturnType<QueueProbe['describe']>>): Finding | undefined {
  if (facts === 'missing')
    return {
      status: 'warning',
      detail: 'It does not exist.',
      fix: 'None is needed with the Manage right: the first scan creates it.',
    };
  if (facts?.requiresSession)
    return {
      status: 'failed',
      detail: 'It requires sessions.',
      fix: 'Name a queue without sessions, with --files-queue or --events-queue.',
    };
  if (facts && !facts.deadLettersOnExpiry)
    return {
      status: 'warning',
      detail: 'A message that expires leaves no trace.',
      fix: 'Enable dead-lettering on message expiration for it.',
    };
  return undefined;
}

async function checkQueue(probe: QueueProbe, queue: string): Promise<Check[]> {
  const name = `Queue ${queue}`;
  const listen = async (): Promise<Finding> => {
    const [waiting, dead] = await Promise.all([
      probe.peek({ queue }),
      probe.peek({ queue, subQueueType: 'deadLetter' }),
    ]);
    if (dead)
      return {
        status: 'warning',
        detail: 'may listen; it has dead letters',
        fix: 'See "cosmos-ingest dlq list".',
      };
    return `may listen; it ${waiting ? 'holds messages' : 'is empty'}`;
  };
  const [own, sending, listening] = [new Examination(), new Examination(), new Examination()];
  const [facts] = await Promise.all([
    probe.describe(queue),
    sending.check(`${name}: send`, () => probe.openSender(queue).then(() => 'may send'), REACH),
    listening.check(`${name}: listen`, listen, REACH),
  ]);
  const finding = judge(facts);
  if (finding) own.note(name, finding);
  return facts === 'missing' ? own.checks : [...own.checks, ...sending.checks, ...listening.checks];
}

/** Both queues and the rights on them. No message is sent or locked. */
export async function checkQueues(options: () => ServiceBusOptions): Promise<Check[]> {
  const settings = new Examination();
  let opened: { probe: QueueProbe; queues: string[] } | undefined;
  await settings.check('Service Bus', async () => {
    const given = options();
    opened = { probe: await probeServiceBus(given, REQUEST_MS), queues: Object.values(given.queues) };
    return '';
  });
  if (!opened) return settings.checks;
  const { probe, queues } = opened;
  const checks = await Promise.all(queues.map((queue) => checkQueue(probe, queue)));
  await probe.close();
  return checks.flat();
}
