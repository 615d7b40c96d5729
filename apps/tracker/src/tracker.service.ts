import { Injectable } from '@nestjs/common';
import { CosmosAccount, Dispatcher, Tracker } from '#jobs';
import { Lifetime, Logger } from '#runtime';

/** This process's tracker, on its connections. */
@Injectable()
export class TrackerService extends Tracker {
  constructor(account: CosmosAccount, dispatcher: Dispatcher, lifetime: Lifetime, logger: Logger) {
    super({
      repositoryAt: (address) => account.repository(address),
      cosmos: account.cosmos,
      dispatcher,
      logger,
      onFatal: lifetime.fail,
    });
  }
}
