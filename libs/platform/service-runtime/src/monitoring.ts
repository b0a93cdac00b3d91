import { Inject, Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import type { RunningApp, ServiceOptions } from './app';
import { Connections } from './connections';
import { SERVICE_OPTIONS } from './host.module';
import type { Family } from './metrics/family';
import { Meters } from './metrics/meters';
import { answerMetrics } from './metrics/over-bus';
import { startMonitor } from './monitor';
import { serverTrouble } from './readiness';
import { Runtime } from './runtime';

/**
 * Gives a service's metrics to the API over the bus, and serves them and its health on a port, if it has one. It starts
 * before the runtime does, so that a service that takes long to catch up does not look dead.
 */
@Injectable()
export class Monitoring implements OnModuleInit, OnModuleDestroy {
  private server: RunningApp | undefined;

  constructor(
    @Inject(SERVICE_OPTIONS) private readonly options: ServiceOptions,
    @Inject(Connections) private readonly connections: Connections,
    @Inject(Runtime) private readonly runtime: Runtime<unknown>,
    @Inject(Meters) private readonly meters: Meters,
  ) {}

  async onModuleInit(): Promise<void> {
    const { bus, logger } = this.connections;
    const { monitor: address } = this.options;
    const families = (): Family[] => this.meters.families(this.runtime.leading);
    if (address) this.server = await startMonitor(address, { logger, families, whyNotReady: () => this.whyNotReady() });
    answerMetrics(bus, this.meters.service, families);
  }

  async onModuleDestroy(): Promise<void> {
    await this.server?.stop();
  }

  private async whyNotReady(): Promise<string | undefined> {
    return (await serverTrouble(this.connections)) ?? this.runtime.whyNotReady;
  }
}
