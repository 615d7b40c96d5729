import { Inject, Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { CosmosAccount, Dispatcher, Reconciler } from '#jobs';
import { PLATFORM_OPTIONS, type PlatformOptions } from '#platform/nest';
import { Broker } from '#queue';
import { Lifetime, Logger } from '#runtime';
import { TrackerService } from './tracker.service.js';

/** Looks after the open jobs and the dead letters for as long as the application runs. */
@Injectable()
export class ReconcilerService extends Reconciler implements OnApplicationBootstrap {
  constructor(
    @Inject(PLATFORM_OPTIONS) { settings }: PlatformOptions,
    account: CosmosAccount,
    tracker: TrackerService,
    broker: Broker,
    dispatcher: Dispatcher,
    private readonly lifetime: Lifetime,
    logger: Logger,
  ) {
    super({
      tracker,
      broker,
      dispatcher,
      logger,
      findRepositories: () => account.findRepositories(settings.statusContainer, settings.database),
    });
  }

  onApplicationBootstrap(): void {
    this.start();
    // Not a shutdown hook, as those wait for the queues, which may not answer.
    void this.lifetime.ended().then(() => this.stop());
  }
}
