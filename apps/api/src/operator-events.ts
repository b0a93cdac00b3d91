import { sources, type Accepted, type Draft, type operatorSchemas } from '@berth/contracts';
import type { AppendOptions, EventLog } from '@berth/event-log';
import { ApiProblem } from './http/problems';

export type OperatorEvent = Draft<keyof typeof operatorSchemas>;

/** Appends what an operator asked for, in their name: all of it, or none. */
export async function record(
  log: EventLog,
  actor: string,
  events: OperatorEvent[],
  request?: AppendOptions['request'],
): Promise<Accepted> {
  const entries = events.map((event) => ({ ...event, source: sources.api, actor }));
  const appended = await log.append(entries, { request });
  // Only a service's append can be fenced.
  if (appended.status !== 'appended') {
    throw new ApiProblem('keyReused', 'This Idempotency-Key was used for other documents. Send a new key.');
  }
  return { position: appended.position };
}
