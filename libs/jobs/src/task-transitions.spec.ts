import fc from 'fast-check';
import { noCounts } from '#contracts';
import { addNews, claimTask, FINAL_CLAIM, fold, progressOf, statusOf } from './task-transitions.js';

const fileOf = (scan) => ({ path: '/a', url: 'file:///a', name: 'a', size: 100, version: `v${scan}` });
const checkpointAt = (read) => ({
  cursor: { offset: read * 10, line: read, bytes: read * 10 },
  counts: { ...noCounts(), read, created: read },
});
const holderOf = (worker) => ({ lease: `lease-${worker}`, revision: 10, delivery: 1 });
/** As the status container gives it back. */
const stored = (value) => JSON.parse(JSON.stringify(value));
const foldAll = (list) => list.reduce((status, next) => fold(status, next), undefined);
const check = (...args) => fc.assert(fc.property(...args), { seed: 4, numRuns: 200 });

/** Few distinct values, so that ties are common. */
const status = fc
  .record({
    run: fc.constantFrom(1, 1, 1, 1, 2),
    scan: fc.constantFrom(1, 1, 1, 2),
    index: fc.constantFrom(0, 0, 0, 1),
    state: fc.constantFrom('queued', 'running', 'running', 'done'),
    claim: fc.constantFrom(0, 0, 1, 1, 1, 2),
    worker: fc.constantFrom('x', 'y'),
    epoch: fc.nat(1),
    at: fc.nat(2),
    startedAt: fc.nat(2),
    read: fc.nat(9),
    failed: fc.option(fc.nat(2), { nil: undefined, freq: 2 }),
  })
  .map(({ run, scan, index, read, failed, claim, ...rest }) => {
    const done = rest.state === 'done';
    const progress = {
      ...rest,
      claim: claim === 0 && done ? FINAL_CLAIM : claim,
      holder: rest.state === 'running' ? holderOf(claim || rest.worker) : undefined,
      redeliveries: 0,
      checkpoint: done ? checkpointAt(10) : read > 0 ? checkpointAt(read) : undefined,
      failure: failed === undefined ? undefined : { attempt: failed, reason: rest.worker, message: '' },
    };
    return stored(statusOf('j', run, { file: fileOf(scan), scan, part: { index, count: 2 }, progress }));
  });
const statuses = fc.array(status, { minLength: 1, maxLength: 10 });
const folded = statuses.map((list) => stored(foldAll(list)));

describe('fold', () => {
  test('is commutative', () => check(folded, folded, (a, b) => void expect(fold(a, b)).toEqual(fold(b, a))));

  test('is associative', () =>
    check(
      folded,
      folded,
      folded,
      (a, b, c) => void expect(fold(fold(a, b), c)).toEqual(fold(a, fold(b, c))),
    ));

  test('is idempotent, so a repeated report costs no write', () =>
    check(statuses, (list) => {
      const all = stored(foldAll(list));
      for (const news of [all, ...list]) expect(addNews(all, news)).toBeUndefined();
    }));

  test('never takes back a claim, a failure, or what has happened within a claim', () =>
    check(folded, status, (before, news) => {
      const after = fold(before, news);
      expect(after.run - before.run || after.scan - before.scan).toBeGreaterThanOrEqual(0);
      if (after.run !== before.run || after.scan !== before.scan) return;
      for (const [key, was] of Object.entries(before.tasks)) {
        const is = after.tasks[key];
        expect(is.claim).toBeGreaterThanOrEqual(was.claim);
        expect(is.failure?.attempt ?? -1).toBeGreaterThanOrEqual(was.failure?.attempt ?? -1);
        if (is.claim !== was.claim) continue;
        expect(is.checkpoint?.counts.read ?? 0).toBeGreaterThanOrEqual(was.checkpoint?.counts.read ?? 0);
        if (was.state === 'done') expect(is.state).toBe('done');
        if (!was.holder) expect(is.holder).toBeUndefined();
      }
    }));
});

describe('a claim', () => {
  const task = { job: 'j', run: 1, scan: 1, file: fileOf(1), part: { index: 0, count: 2 }, attempt: 1 };
  const claimant = (worker) => ({
    state: 'running',
    holder: holderOf(worker),
    epoch: 1,
    redeliveries: 0,
    startedAt: 5,
    at: 5,
  });
  const jobWith = (revision, ...workers) => ({
    revision,
    workers: Object.fromEntries(workers.map((worker) => [holderOf(worker).lease, 1])),
  });
  const claimed = fc
    .option(folded, { nil: undefined })
    .map((before) => ({ before, after: claimTask(before, task, jobWith(10, 'me'), claimant('me')) }));
  const granted = claimed.filter(({ after }) => after !== undefined);
  const report = (progress) => statusOf('j', 1, { ...task, progress });

  test('of a task that nobody holds is refused only where it has ended or been replaced', () =>
    check(claimed, ({ before, after }) => {
      const { state, failure } = before?.tasks[0] ?? {};
      const over =
        before?.run > 1 || before?.scan > 1 || state === 'done' || failure?.attempt >= task.attempt;
      expect(after === undefined).toBe(over);
    }));

  test('goes on from the stored checkpoint, and leaves the other parts alone', () =>
    check(granted, ({ before, after }) => {
      expect(after.tasks[0].checkpoint).toEqual(before?.tasks[0]?.checkpoint);
      expect(after.tasks[0].holder).toEqual(holderOf('me'));
      expect(after.tasks[1]).toEqual(before?.tasks[1]);
    }));

  test('keeps others out until its worker has let go, or the job proves that it has left', () =>
    check(granted, ({ after }) => {
      const take = (status, job) => claimTask(status, task, job, claimant('other'))?.tasks[0].claim;
      const { claim } = after.tasks[0];
      expect(take(after, jobWith(11, 'me', 'other'))).toBeUndefined();
      expect(take(after, jobWith(9, 'other'))).toBeUndefined();
      expect(take(after, jobWith(11, 'other'))).toBe(claim + 1);
      const released = fold(after, report({ ...after.tasks[0], state: 'queued', holder: undefined }));
      expect(take(released, jobWith(11, 'me', 'other'))).toBe(claim + 1);
    }));

  test('is not undone by a late report of the claim before it, even one that says done', () =>
    check(granted, ({ after }) => {
      const { claim, checkpoint, holder } = after.tasks[0];
      const late = { ...claimant('x'), state: 'done', claim: claim - 1, at: 9, checkpoint: checkpointAt(10) };
      expect(progressOf(task, fold(after, report(late)))).toMatchObject({
        state: 'running',
        checkpoint,
        holder,
      });
    }));

  test('starts from what a handed-back message carries, which the tracker may not have stored', () => {
    const running = { ...claimant('x'), claim: 1, checkpoint: checkpointAt(2) };
    const from = { ...running, state: 'queued', holder: undefined, checkpoint: checkpointAt(7) };
    const after = claimTask(report(running), { ...task, from }, jobWith(10, 'x', 'me'), claimant('me'));
    expect(after.tasks[0]).toMatchObject({ claim: 2, checkpoint: checkpointAt(7) });
  });
});
