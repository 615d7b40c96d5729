import fc from 'fast-check';
import { noCounts } from '#contracts';
import { fold, statusOf } from './fold.js';
import { JobView } from './job-view.js';

const fileOf = (name, version = 'v1') => ({
  path: `/${name}`,
  url: `file:///${name}`,
  name,
  size: 100,
  version,
});
const checkpointAt = (read) => ({
  cursor: { offset: read * 10, line: read, bytes: read * 10 },
  counts: { ...noCounts(), read, created: read },
});
const progressOf = (state, rest) => ({ state, attempt: 0, redeliveries: 0, startedAt: 1, at: 2, ...rest });

const news = fc
  .record({
    run: fc.constantFrom(1, 1, 1, 2),
    scan: fc.constantFrom(1, 1, 2),
    index: fc.constantFrom(undefined, 0, 1),
    state: fc.constantFrom('queued', 'running', 'paused', 'failed', 'done'),
    attempt: fc.nat(2),
    redeliveries: fc.nat(2),
    read: fc.nat(9),
  })
  .chain((fields) => fc.nat(1e9).map((at) => ({ ...fields, at })));
const statuses = fc.uniqueArray(news, { minLength: 1, maxLength: 12, selector: ({ at }) => at }).map((list) =>
  list.map(({ run, scan, index, state, read, ...rest }) =>
    statusOf('j', run, {
      file: fileOf('a', `v${scan}`),
      scan,
      part: index === undefined ? undefined : { index, count: 2 },
      progress: progressOf(state, {
        ...rest,
        startedAt: rest.at,
        checkpoint: checkpointAt(state === 'done' ? 10 : read),
      }),
    }),
  ),
);
const foldAll = (list) => list.reduce((status, next) => fold(status, next), undefined);

test('events give the same status in any order, however often they come, and however they are coalesced', () => {
  const shuffled = statuses.chain((list) =>
    fc.tuple(fc.constant(list), fc.shuffledSubarray([...list, ...list], { minLength: list.length * 2 })),
  );
  fc.assert(
    fc.property(shuffled, ([list, twice]) => {
      expect(foldAll(twice)).toEqual(foldAll(list));
      expect(fold(foldAll(twice.slice(0, list.length)), foldAll(twice.slice(list.length)))).toEqual(
        foldAll(list),
      );
    }),
    { seed: 4, numRuns: 400 },
  );
});

test('within a version, a checkpoint never moves back and done is final', () => {
  fc.assert(
    fc.property(statuses, (list) => {
      list.reduce((before, next) => {
        const after = fold(before, next);
        if (after.run !== before.run || after.scan !== before.scan) return after;
        for (const [key, task] of Object.entries(before.tasks)) {
          expect(after.tasks[key].checkpoint.counts.read).toBeGreaterThanOrEqual(task.checkpoint.counts.read);
          if (task.state === 'done') expect(after.tasks[key].state).toBe('done');
        }
        return after;
      });
    }),
    { seed: 5, numRuns: 400 },
  );
});

describe('a job', () => {
  const job = { job: 'j', run: 1, startedAt: 0, control: 'run', scan: { number: 1, files: 2 } };
  function viewOf(changes = {}) {
    const view = new JobView(undefined, { ...job, ...changes });
    const list = (...files) => view.addListing({ run: 1, files });
    const hear = (name, progress, rest) =>
      view.addStatus(statusOf('j', 1, { file: fileOf(name), scan: 1, progress, ...rest }));
    list({ file: fileOf('a'), scan: 1 }, { file: fileOf('b'), scan: 1 });
    hear('a', progressOf('done', { checkpoint: checkpointAt(10) }));
    return { view, list, hear };
  }

  test('is not complete before its scan has ended, nor before its listings are read', () => {
    for (const scan of [{ number: 1 }, { number: 1, files: 3 }]) {
      const { view, hear } = viewOf({ scan });
      hear('b', progressOf('done'));
      expect(view.summary().state).toBe('scanning');
    }
  });

  test('runs again as soon as a failed file is listed for another attempt', () => {
    const { view, list, hear } = viewOf();
    hear('b', progressOf('failed', { error: { reason: 'R', message: 'why' }, checkpoint: checkpointAt(3) }));
    expect(view.summary()).toMatchObject({ state: 'failed', read: 13, error: 'b: why' });
    list({ file: fileOf('b'), scan: 1, attempts: { whole: 1 } });
    expect(view.summary()).toMatchObject({ state: 'running', read: 13, error: undefined });
  });

  test('counts only the latest version of a changed file', () => {
    const { view, list, hear } = viewOf();
    hear('b', progressOf('done', { checkpoint: checkpointAt(10) }));
    list({ file: fileOf('b', 'v2'), scan: 2 });
    expect(view.summary()).toMatchObject({ state: 'running', files: 2, read: 10 });
  });

  test('shows a split file as one, done only when every part is', () => {
    const { view, hear } = viewOf();
    hear('b', progressOf('done', { checkpoint: checkpointAt(4) }), { part: { index: 1, count: 2 } });
    expect(view.summary()).toMatchObject({ state: 'running', files: 2, read: 14 });
    hear('b', progressOf('done', { checkpoint: checkpointAt(5) }), { part: { index: 0, count: 2 } });
    expect(view.summary()).toMatchObject({ state: 'completed', files: 2, read: 19, bytesDone: 200 });
  });
});
