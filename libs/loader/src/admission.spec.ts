import fc from 'fast-check';
import { Admission } from './admission.js';
import { ruShare } from './ru-share.js';

const large = (blocked = false) => ({ size: 1e9, blocked });

test('holds four large files, and more only while they leave partitions underfed', () => {
  const admission = new Admission();
  const files = Array.from({ length: 4 }, () => large());
  expect(files.map((file) => admission.admit(file))).toEqual([true, true, true, true]);
  expect([admission.capacity(), admission.admit(large())]).toEqual([4, false]);
  admission.adapt(20);
  expect(admission.capacity()).toBe(4);
  files.forEach((file) => (file.blocked = true));
  admission.adapt(0);
  expect(admission.capacity()).toBe(4);
  admission.adapt(20);
  expect(admission.capacity()).toBe(14);
});

test('takes many small files at once, until the writer holds them up', () => {
  const admission = new Admission();
  const files = Array.from({ length: 50 }, () => ({ size: 10_000, blocked: false }));
  for (const file of files) admission.admit(file);
  for (const file of files.splice(10)) admission.release(file);
  expect(admission.capacity()).toBe(50);
  files.forEach((file) => (file.blocked = true));
  expect(admission.capacity()).toBe(10);
});

test('workers that a cap holds back use all that the others leave, and no more', () => {
  const usage = fc.array(fc.option(fc.nat(100), { freq: 2 }), { maxLength: 9 });
  fc.assert(
    fc.property(usage, (others) => {
      const heartbeats = [null, ...others].map((used, at) => ({
        worker: `${at}`,
        capped: used === null,
        ruPerSecond: used ?? 0,
      }));
      const total = heartbeats.reduce(
        (sum, beat) => sum + (beat.capped ? ruShare(1000, beat.worker, heartbeats) : beat.ruPerSecond),
        0,
      );
      expect(total).toBeCloseTo(1000);
    }),
    { seed: 8 },
  );
});
