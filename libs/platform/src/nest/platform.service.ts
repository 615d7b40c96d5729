import { once } from 'node:events';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import {
  Inject,
  Injectable,
  type OnApplicationBootstrap,
  type OnApplicationShutdown,
  type OnModuleInit,
} from '@nestjs/common';
import { HttpAdapterHost } from '@nestjs/core';
import { CosmosAccount } from '#jobs';
import { Broker } from '#queue';
import { QueueServer } from '#queue/nest';
import { abortable, Lifetime, messageOf, UsageError } from '#runtime';
import { connectAccount } from '../connect.js';
import { CLOSING, PLATFORM_OPTIONS, type PlatformOptions } from './platform.options.js';

/** Opens the connections before any other module's hook runs, and closes them after the last. */
@Injectable()
export class PlatformService implements OnModuleInit, OnApplicationBootstrap, OnApplicationShutdown {
  /** Where the application serves HTTP, if it does. */
  url?: string;
  private readonly readinessChecks: (() => boolean)[] = [];
  private started = false;

  constructor(
    @Inject(PLATFORM_OPTIONS) private readonly options: PlatformOptions,
    @Inject(CLOSING) private readonly closing: AbortController,
    private readonly lifetime: Lifetime,
    private readonly account: CosmosAccount,
    private readonly broker: Broker,
    private readonly queues: QueueServer,
    private readonly adapterHost: HttpAdapterHost,
  ) {}

  get closed(): AbortSignal {
    return this.closing.signal;
  }

  /** It has started, and is not yet stopping. */
  get running(): boolean {
    return this.started && !this.lifetime.signal.aborted;
  }

  get ready(): boolean {
    return this.running && this.queues.connected && this.readinessChecks.every((check) => check());
  }

  addReadinessCheck(check: () => boolean): void {
    this.readinessChecks.push(check);
  }

  /** It listens first, so that probes are answered meanwhile, and a port in use is told before anything is created. */
  async onModuleInit(): Promise<void> {
    const { signal } = this.lifetime;
    signal.throwIfAborted();
    if (this.options.http) await this.listen();
    if (!this.options.connections) await abortable(connectAccount(this.account, this.options.role), signal);
  }

  onApplicationBootstrap(): void {
    this.started = true;
  }

  async onApplicationShutdown(): Promise<void> {
    if (this.closed.aborted) return;
    this.closing.abort();
    if (this.options.connections) return;
    await Promise.all([this.options.broker ? undefined : this.broker.close(), this.account.cosmos.close()]);
  }

  private async listen(): Promise<void> {
    const { host, port } = this.options.settings;
    const server = this.adapterHost.httpAdapter.getHttpServer() as Server;
    await once(server.listen(port, host), 'listening').catch((error: unknown) => {
      throw new UsageError(`Cannot listen on HOST ${host}, PORT ${port}: ${messageOf(error)}`);
    });
    this.url = `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`;
    this.options.onListening?.(this.url);
  }
}
