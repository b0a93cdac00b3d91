import { randomUUID } from 'node:crypto';
import { subjects, type PublishedEvent, type ReportType } from '@berth/contracts';
import type { NatsConnection } from 'nats';

export function reportJson(node: string, type: ReportType, data: object, id: string = randomUUID()): string {
  return JSON.stringify({ specversion: '1.0', id, source: `test/${node}`, type, time: new Date().toISOString(), data });
}

/** Publishes a report as a node would, and resolves once the stream has it. */
export async function report(bus: NatsConnection, node: string, type: ReportType, data: object, id?: string) {
  await bus.jetstream().publish(subjects.report(node, type), reportJson(node, type, data, id), { timeout: 30_000 });
}

/** An outcome that ends now. */
export function outcomeOf({ runId, workload }, fields = {}) {
  const now = new Date().toISOString();
  return { runId, workload, result: 'succeeded', startedAt: now, finishedAt: now, ...fields };
}

/** Collects what is published on a subject, as parsed JSON. */
export async function collect(bus: NatsConnection, subject: string, each?: (event) => void): Promise<PublishedEvent[]> {
  const events = [];
  bus.subscribe(subject, {
    callback: (_, message) => {
      events.push(message.json());
      each?.(events.at(-1));
    },
  });
  await bus.flush();
  return events;
}
