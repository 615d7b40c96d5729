import type { Check } from '#doctor';
import { World } from './support/world.js';

let world: World;
beforeAll(async () => (world = await World.start({ bus: { queues: ['files', 'events'] } })));
afterAll(() => world.close());

it('passes a set-up for import, which has no Service Bus', async () => {
  world.cosmos.createContainer('db', 'data');
  world.write('in/a.jsonl', '{"id":"a"}\n');
  const env = { SERVICEBUS_CONNECTION_STRING: undefined };
  const { code, stdout } = await world.run(['doctor', 'in', '--container', 'data'], { env });
  expect(code).toBe(0);
  expect(stdout).toMatch(/^ok +Container: write/m);
  expect(stdout).toMatch(/^not configured +Service Bus/m);
  expect(stdout).toMatch(/^ok +Source: read .*a\.jsonl/m);
});

it('goes on after a failure, and exits 1', async () => {
  const env = { COSMOS_KEY: 'd3Jvbmcga2V5' };
  const { code, json, stdout } = await world.json<{ ok: boolean; checks: Check[] }>(['doctor', 'nowhere'], {
    env,
  });
  expect([code, json.ok]).toEqual([1, false]);
  expect(json.checks.map(({ status }) => status)).toEqual([
    'failed',
    'skipped',
    'ok',
    'ok',
    'ok',
    'ok',
    'failed',
  ]);
  expect(stdout).not.toContain(env.COSMOS_KEY);
});
