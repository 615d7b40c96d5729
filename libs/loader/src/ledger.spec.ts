import fc from 'fast-check';
import { Ledger } from './ledger.js';

const result = fc.constantFrom('created', 'replaced', 'skipped', 'rejected');

test('a checkpoint covers exactly the settled records before the first unsettled one', () => {
  const plan = fc.array(fc.record({ result, turn: fc.nat(50) }), { maxLength: 40 });
  fc.assert(
    fc.property(plan, (records) => {
      const rejected = [];
      const ledger = new Ledger(undefined, (record) => rejected.push(record.offset));
      const entries = records.map((_, at) => ({
        doc: {
          offset: at,
          nextOffset: at + 1,
          raw: Buffer.alloc(at),
          body: Buffer.alloc(1),
          unsafeNumbers: 0,
        },
        readAt: at,
      }));
      entries.forEach((entry) => ledger.add(entry));
      const settled = new Set();
      for (const at of [...records.keys()].sort((a, b) => records[a].turn - records[b].turn)) {
        ledger.settle(entries[at], records[at].result, 2);
        settled.add(at);
        let point = 0;
        while (settled.has(point)) point++;
        const count = (name) => records.slice(0, point).filter((record) => record.result === name).length;
        expect(ledger.checkpoint()?.cursor.offset ?? 0).toBe(point);
        expect(ledger.counts).toMatchObject({
          read: point,
          requestCharge: point * 2,
          created: count('created'),
        });
        expect(ledger.counts).toMatchObject({
          replaced: count('replaced'),
          skipped: count('skipped'),
          rejected: count('rejected'),
        });
        expect(rejected).toEqual(
          [...Array(point).keys()].filter((index) => records[index].result === 'rejected'),
        );
      }
      expect([ledger.bytes, ledger.oldest]).toEqual([0, undefined]);
    }),
    { seed: 6, numRuns: 100 },
  );
});
