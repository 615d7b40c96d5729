import fc from 'fast-check';
import { WriteOrder } from './write-order.js';

const writes = fc.array(fc.record({ id: fc.nat(2), key: fc.constantFrom(1, '1'), bad: fc.boolean() }), {
  maxLength: 40,
});

describe('the order of writes within a file', () => {
  it('settles each once, with one in flight for a document, and stores the record that wins', () => {
    const turns = fc.infiniteStream(fc.nat(3));
    const property = fc.property(writes, fc.constantFrom('first', 'last'), turns, (list, winner, turn) => {
      const all = list.map(({ id, key, bad }) => ({
        doc: { id: String(id), key: [key] },
        name: JSON.stringify([id, key]),
        ...{ bad, identity: 0, others: undefined, earlier: 0, neighbour: undefined },
      }));
      const order = new WriteOrder<(typeof all)[number]>(1, winner);
      const store = (container: Map<string, number>, write: (typeof all)[number]) => {
        if (!write.bad && (winner === 'last' || !container.has(write.name)))
          container.set(write.name, all.indexOf(write));
      };
      const [stored, expected, unread, flying, settled] = [new Map(), new Map(), [...all], [], []];
      for (const write of all) store(expected, write);
      while (unread.length + flying.length > 0) {
        const choice = turn.next().value;
        if (unread.length > 0 && (choice > 0 || flying.length === 0)) {
          const write = unread.shift()!;
          if (order.start(write)) flying.push(write);
        } else {
          const [write] = flying.splice(turn.next().value % flying.length, 1);
          store(stored, write);
          const { superseded = [], next } = order.finish(write, write.bad) ?? {};
          settled.push(write, ...superseded);
          if (next) flying.push(next);
        }
        expect(new Set(flying.map(({ name }) => name)).size).toBe(flying.length);
      }
      expect(stored).toEqual(expected);
      expect([settled.length, new Set(settled).size]).toEqual([all.length, all.length]);
    });
    fc.assert(property, { seed: 11, numRuns: 200 });
  });
});
