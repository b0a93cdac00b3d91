import type { ServiceName } from '@berth/contracts';
import { Empty, RequestStrategy, type NatsConnection } from 'nats';
import type { Family } from './family';

/** The number of instances is unknown, so answers are collected until none has come for this long. */
const STANDBYS_WITHIN_MS = 100;

const subjectOf = (service: ServiceName): string => `berth.v1.metrics.${service}`;

/** Answers `askInstances` until the connection closes. */
export function answerMetrics(bus: NatsConnection, service: ServiceName, families: () => Family[]): void {
  bus.subscribe(subjectOf(service), {
    callback: (error, request) => {
      if (!error) request.respond(JSON.stringify(families()));
    },
  });
}

/** The metrics of each instance of a service that answers. */
export async function askInstances(bus: NatsConnection, service: ServiceName, withinMs: number): Promise<Family[][]> {
  const options = { strategy: RequestStrategy.JitterTimer, maxWait: withinMs, jitter: STANDBYS_WITHIN_MS };
  const instances: Family[][] = [];
  try {
    for await (const answer of await bus.requestMany(subjectOf(service), Empty, options)) instances.push(answer.json());
  } catch {
    // No instance listens, or the bus is away. The count of answers shows either.
  }
  return instances;
}
