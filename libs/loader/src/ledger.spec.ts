import fc from 'fast-check';
import { Ledger } from './ledger.js';
import { WriteOrder } from './write-order.js';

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

test('writes of one id and key go one at a time, in file order, whichever finishes first', () => {
  const doc = fc.record({
    id: fc.constantFrom('a', 'b', 'ab'),
    key: fc.constantFrom(['x'], ['y'], [1], [null]),
  });
  fc.assert(
    fc.property(fc.array(doc, { maxLength: 40 }), fc.infiniteStream(fc.nat()), (docs, choices) => {
      const order = new WriteOrder(3);
      const waiting = docs.map((doc, at) => ({ doc, at, name: JSON.stringify([doc.id, doc.key]) }));
      const flying = [];
      const lastStarted = new Map();
      let finished = 0;
      const launch = (write) => {
        expect(flying.map(({ name }) => name)).not.toContain(write.name);
        expect(write.at).toBeGreaterThan(lastStarted.get(write.name) ?? -1);
        lastStarted.set(write.name, write.at);
        flying.push(write);
      };
      while (waiting.length + flying.length > 0) {
        const choice = choices.next().value;
        if (waiting.length > 0 && (flying.length === 0 || choice % 2)) {
          const write = waiting.shift();
          if (order.start(write)) launch(write);
        } else {
          const follower = order.finish(flying.splice(choice % flying.length, 1)[0]);
          finished++;
          if (follower) launch(follower);
        }
      }
      expect(finished).toBe(docs.length);
    }),
    { seed: 7, numRuns: 100 },
  );
});
