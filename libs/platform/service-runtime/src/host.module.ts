import { Global, Inject, Module, type DynamicModule, type OnApplicationShutdown } from '@nestjs/common';
import type { ServiceOptions } from './app';
import { Connections } from './connections';

export const SERVICE_OPTIONS = Symbol('ServiceOptions');

/**
 * Offers every module what the process was started with: its options, and its open connections. Nest shuts a global
 * module down last, so the connections outlive everything that uses them.
 */
@Global()
@Module({})
export class HostModule implements OnApplicationShutdown {
  static forRoot(options: ServiceOptions, connections: Connections): DynamicModule {
    return {
      module: HostModule,
      providers: [
        { provide: SERVICE_OPTIONS, useValue: options },
        { provide: Connections, useValue: connections },
      ],
      exports: [SERVICE_OPTIONS, Connections],
    };
  }

  constructor(@Inject(Connections) private readonly connections: Connections) {}

  onApplicationShutdown(): Promise<void> {
    return this.connections.close();
  }
}
