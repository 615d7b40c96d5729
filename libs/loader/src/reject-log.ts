import { isUtf8 } from 'node:buffer';
import { fileId, type FileTask, type Mapping, type Reject } from '#contracts';
import type { JobRepository } from '#jobs';
import { excerptOf, hidesFields, LIMITS, type Parsed } from '#mapping';
import { Limiter } from '#runtime';

const REASON_CHARACTERS = 1000;
const WRITES_AT_ONCE = 8;
const MOST_PENDING = 1500;

/** The rejected records of one task, on their way to the status container. */
export class RejectLog {
  /** Where and why the first was rejected. */
  first?: string;
  /** A record may hold a field that the job drops, so only its position and reason are stored. */
  private readonly hidesText: boolean;
  private flushing: Promise<unknown> = Promise.resolve();
  private readonly pending: Omit<Reject, 'v' | 'type' | 'id'>[] = [];

  constructor(
    private readonly repository: JobRepository,
    private readonly task: FileTask,
    mapping: Mapping,
  ) {
    this.hidesText = hidesFields(mapping);
  }

  add(record: Parsed, problem: string): void {
    const { job, run, file, part } = this.task;
    const { offset, line, raw } = record;
    const reason = problem.slice(0, REASON_CHARACTERS).toWellFormed();
    const excerpt = this.hidesText ? '' : excerptOf(raw);
    const whole =
      !this.hidesText &&
      raw.length <= LIMITS.excerptBytes &&
      isUtf8(raw) &&
      !('truncated' in record && record.truncated);
    this.first ??= part ? reason : `line ${line}: ${reason}`;
    this.pending.push({
      job,
      run,
      fileId: fileId(file),
      part: part?.index,
      offset,
      line,
      reason,
      excerpt,
      whole,
    });
  }

  /** So many wait to be stored that reading should wait for them. */
  get full(): boolean {
    return this.pending.length > MOST_PENDING;
  }

  /** Resolves once every record added before this call is stored. Their ids are fixed, so a repeat is harmless. */
  flush(): Promise<void> {
    const flushed = this.flushing.then(() => this.storePending());
    this.flushing = flushed.catch(() => undefined);
    return flushed;
  }

  private async storePending(): Promise<void> {
    const limiter = new Limiter(WRITES_AT_ONCE);
    const writes = this.pending.map((reject) => limiter.run(() => this.repository.addReject(reject)));
    await Promise.all(writes);
    this.pending.splice(0, writes.length);
  }
}
