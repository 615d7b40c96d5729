import type { ContainerInfo } from '../containers.js';
import type { Cosmos } from '../cosmos.js';
import type { Answer } from '../faults.js';
import type { HttpReply } from '../http.js';
import { batchRoom, writeBatch } from './batch-body.js';
import { answerIn, bodyOf, writeHeaders } from './protocol.js';
import type { Sender, Write } from './write.js';

const BUFFER_BYTES = 256 * 1024;
/** A signature is good for 15 minutes; making one for each request would be wasted work. */
const SIGNATURE_MS = 1000;

function answersIn(reply: HttpReply, count: number): Answer[] | Answer {
  const body = bodyOf(reply);
  if (Array.isArray(body) && body.length === count) return body as Answer[];
  // Success without a result for each operation proves nothing.
  if (reply.status < 300)
    return { statusCode: 500, message: 'The reply does not hold a result for each operation.' };
  // This answer stands for each write, which would count its charge many times.
  return { ...answerIn(reply), requestCharge: undefined };
}

/** Sends the SDK's own non-atomic batch request, with the documents' bytes spliced in. */
export class BatchSender implements Sender {
  private readonly link: string;
  private readonly path: string;
  private readonly spare: Buffer[] = [];
  private signed = { at: -Infinity, headers: {} as Record<string, string> };

  constructor(
    private readonly cosmos: Cosmos,
    private readonly target: ContainerInfo,
  ) {
    this.link = `dbs/${target.database}/colls/${target.container}`;
    this.path = `/${encodeURI(this.link)}/docs`;
  }

  async send(rangeId: string, writes: readonly Write[]): Promise<Answer[] | Answer> {
    if (!this.cosmos.usesKey || performance.now() - this.signed.at > SIGNATURE_MS) await this.sign();
    const headers: Record<string, string> = {
      ...this.signed.headers,
      'x-ms-documentdb-partitionkeyrangeid': rangeId,
    };
    if (writes[0].owner.lowPriority) headers['x-ms-cosmos-priority-level'] = 'Low';

    const room = batchRoom(writes);
    const buffer =
      room > BUFFER_BYTES ? Buffer.allocUnsafe(room) : (this.spare.pop() ?? Buffer.allocUnsafe(BUFFER_BYTES));
    const reply = await this.cosmos.send({
      path: this.path,
      method: 'POST',
      headers,
      body: writeBatch(writes, buffer),
      isWanted: () => writes.every(({ owner }, at) => owner === writes[at - 1]?.owner || owner.mayWrite()),
    });
    // After an early error the socket may still be reading the buffer, so only success frees it.
    if (reply.status < 300 && room <= BUFFER_BYTES) this.spare.push(buffer);
    return answersIn(reply, writes.length);
  }

  private async sign(): Promise<void> {
    const headers = {
      ...writeHeaders(this.target),
      'x-ms-cosmos-is-batch-request': 'true',
      'x-ms-cosmos-batch-atomic': 'false',
      'x-ms-cosmos-batch-continue-on-error': 'true',
      ...(await this.cosmos.authorizer.headersFor('POST', this.link)),
    };
    this.signed = { at: performance.now(), headers };
  }
}
