import 'reflect-metadata';
import { ensureStreams } from '@berth/bus';
import { JetStreamTransport } from '@berth/bus/transport';
import { Module, type ModuleMetadata } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { MicroserviceOptions } from '@nestjs/microservices';
import type { RunningApp, ServerUrls } from './app';
import { Connections } from './connections';
import { Intake } from './intake';
import { createLogger, nestLogger } from './logger';
import { Runtime, type Rules } from './runtime';

export { Connections, Runtime };
export { Loop } from './loop';

@Module({ controllers: [Intake] })
class ServiceModule {}

/** A service's rules, and any Nest parts of its own. Those may inject `Runtime` and `Connections`. */
export type ServiceDefinition<State> = Rules<State> & Pick<ModuleMetadata, 'controllers' | 'providers'>;

/** Starts a decider as a Nest microservice. Resolves once it has caught up with the log and takes reports. */
export async function startService<State>(definition: ServiceDefinition<State>, urls: ServerUrls): Promise<RunningApp> {
  const { decider, controllers = [], providers = [] } = definition;
  const logger = createLogger(decider.name);
  const connections = await Connections.open(decider.name, urls, logger);
  const { logId } = await connections.log.head();

  const app = await NestFactory.createMicroservice<MicroserviceOptions>(
    {
      module: ServiceModule,
      controllers,
      providers: [
        { provide: Connections, useValue: connections },
        { provide: Runtime, useValue: new Runtime(definition, logId, connections) },
        ...providers,
      ],
    },
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Nest types its options as a class
    { strategy: new JetStreamTransport(connections.bus), logger: nestLogger(logger), abortOnError: false },
  );
  const stop = async (): Promise<void> => {
    await app.close();
    await connections.close();
  };
  try {
    // The service's own loops start before the transport listens, and use the streams too.
    await ensureStreams(connections.bus);
    await app.listen();
  } catch (error) {
    await stop();
    throw error;
  }
  return { stop };
}
