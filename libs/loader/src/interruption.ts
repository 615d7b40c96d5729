/** Why a healthy task is put down before its end. */
export class Interruption extends Error {
  override readonly name = 'Interruption';

  /**
   * @param kind `hand-back`: another worker should go on. `obsolete`: the job or the file's status proves that the
   * message is no longer needed. `lock-lost`: the broker may have delivered it again. `lease-lost`: the job may
   * have gone on without this worker.
   */
  constructor(readonly kind: 'hand-back' | 'obsolete' | 'lock-lost' | 'lease-lost') {
    super(kind);
  }

  /** Whether the task is still this worker's, so that its queued writes may finish. */
  get orderly(): boolean {
    return this.kind === 'hand-back' || this.kind === 'obsolete';
  }
}
