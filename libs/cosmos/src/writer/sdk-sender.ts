import type { Container, ItemDefinition } from '@azure/cosmos';
import { messageOf } from '#runtime';
import type { ContainerInfo } from '../containers.js';
import type { Cosmos } from '../cosmos.js';
import { answerOf, type Answer } from '../faults.js';
import { PriorityLevel } from '../sdk.js';
import { PointSender } from './point-sender.js';
import type { Write } from './write.js';

/** Sends each document through the SDK's single-document calls: slow, but Microsoft's code wherever it can do it. */
export class SdkSender extends PointSender {
  private readonly container: Container;

  constructor(cosmos: Cosmos, target: ContainerInfo) {
    super(cosmos, target);
    this.container = cosmos.container(target, cosmos.newClient({ reportThrottling: true }));
  }

  protected override async sendOne(write: Write): Promise<Answer> {
    const { doc, operation, owner } = write;
    // The SDK takes a parsed document, which would round a long integer. And it puts an id into a URL as it is.
    if (operation === 'Read' ? doc.id.includes('?') : doc.unsafeNumbers > 0) return super.sendOne(write);
    const options = {
      priorityLevel: owner.lowPriority ? PriorityLevel.Low : undefined,
      initialHeaders: { 'x-ms-cosmos-intended-collection-rid': this.target.rid },
    };
    const body = JSON.parse(doc.body.toString()) as ItemDefinition;
    try {
      const { statusCode, requestCharge } = await (operation === 'Read'
        ? this.container.item(doc.id, [...doc.key]).read(options)
        : operation === 'Replace'
          ? this.container
              .item(doc.id, [...doc.key])
              .replace(body, { ...options, accessCondition: { type: 'IfMatch', condition: doc.etag! } })
          : this.container.items[operation === 'Create' ? 'create' : 'upsert'](body, options));
      return { statusCode, requestCharge };
    } catch (error) {
      if ((error as Error).name === 'AccessError') throw error;
      // An error without a status is the SDK's own check of the document.
      return answerOf(error) ?? { statusCode: 400, message: messageOf(error) };
    }
  }
}
