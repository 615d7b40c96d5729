import { noCounts } from '#contracts';
import { SuspectLog } from './suspect-log.js';

const doc = (id: number) => ({ id: String(id), key: [] }) as never;
const checkpoint = (replaced: number, suspects?: string) => ({
  cursor: { offset: 0, line: 0, bytes: 0 },
  counts: { ...noCounts(), replaced },
  suspects,
});

function open(left: number, from?: ReturnType<typeof checkpoint>) {
  const pages: [ids: number, previous?: string][] = [];
  const store = {
    fails: false,
    addSuspects: async (hashes: string, previous?: string) => {
      if (store.fails) throw new Error('down');
      return `page ${pages.push([Buffer.from(hashes, 'base64').length / 4, previous])}`;
    },
  };
  return { log: new SuspectLog(store, { left }, from), pages, store };
}

describe('the log of ids that met a document', () => {
  it('goes on from its checkpoint, and loses none to a failed write', async () => {
    const { log, pages, store } = open(1000, checkpoint(5, 'earlier'));
    expect(await log.flush()).toBe('earlier');
    log.add(doc(1));
    store.fails = true;
    await expect(log.flush()).rejects.toThrow('down');
    store.fails = false;
    log.add(doc(2));
    expect([await log.flush(), pages]).toEqual(['page 1', [[2, 'earlier']]]);
  });

  it('names no page once it has left out an id, in a later delivery either', async () => {
    const { log } = open(101);
    log.add(doc(1));
    expect(await log.flush()).toBe('page 1');
    log.add(doc(2));
    expect(await log.flush()).toBeUndefined();
    const resumed = open(1000, checkpoint(2));
    resumed.log.add(doc(3));
    expect([await resumed.log.flush(), resumed.pages]).toEqual([undefined, []]);
  });
});
