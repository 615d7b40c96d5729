import type { FileStatus } from '#contracts';
import type { Limiter } from '#runtime';
import type { JobView } from '../job-view.js';
import type { Versioned } from '../status-container.js';
import { addNews, FINAL_CLAIM, fold } from '../task-transitions.js';

interface Slot {
  /** News that no write has taken up yet, and the write that will. */
  waiting?: { news: FileStatus; written: Promise<void> };
  last: Promise<unknown>;
  known?: Versioned<FileStatus>;
}

/** A claim has made the file's document already. */
function isClaimed({ tasks }: FileStatus): boolean {
  return Object.values(tasks).some(({ claim }) => claim > 0 && claim < FINAL_CLAIM);
}

/** Writes a job's file status: one write at a time for each file, which takes all that has come for it meanwhile. */
export class FileWrites {
  private readonly slots = new Map<string, Slot>();

  constructor(
    private readonly view: JobView,
    private readonly limiter: Limiter,
  ) {}

  /** Resolves once the news is in the status container. */
  record(news: FileStatus): Promise<void> {
    const slot: Slot = this.slots.get(news.id) ?? { last: Promise.resolve() };
    this.slots.set(news.id, slot);
    if (slot.waiting) {
      slot.waiting.news = fold(slot.waiting.news, news);
      return slot.waiting.written;
    }
    const written = slot.last.then(() => this.limiter.run(() => this.write(slot)));
    slot.waiting = { news, written };
    slot.last = written.catch(() => undefined);
    return written;
  }

  private async write(slot: Slot): Promise<void> {
    const { news } = slot.waiting!;
    slot.waiting = undefined;
    const known = slot.known ?? (isClaimed(news) ? undefined : null);
    slot.known = await this.view.repository.updateFile(news, (stored) => addNews(stored, news), known);
    const status = slot.known!.value;
    this.view.addStatus(status);
    const running = Object.values(status.tasks).some((task) => task.state === 'running');
    if (!running && !slot.waiting) this.slots.delete(news.id);
  }
}
