import { DEFAULT_TEAM, sources, type Accepted, type Draft, type operatorSchemas } from '@berth/contracts';
import { rowOf, type AppendOptions, type EventLog, type Guard } from '@berth/event-log';
import { ApiProblem } from './http/problems';

export type OperatorEvent = Draft<keyof typeof operatorSchemas>;

/** A guard, and what to tell the operator given the data of the event that conflicts. */
export interface Precondition extends Guard {
  refusal(data: unknown): ApiProblem;
}

/** The refusal for a conflict with another change to the item that the event names. */
export function changedMeanwhile(data: unknown): ApiProblem {
  const { name } = data as { name: string };
  return new ApiProblem('inUse', `Somebody changed ${name} at the same moment, so nothing was done. Try again.`);
}

/** Both conditions. `isOfFirst` tells by the data of a conflicting event which of them it has spoiled. */
export function bothOf(
  first: Precondition | undefined,
  second: Precondition | undefined,
  isOfFirst: (data: object) => boolean,
): Precondition | undefined {
  if (!first || !second) return first ?? second;
  return {
    after: Math.min(first.after, second.after),
    conflicts: [...first.conflicts, ...second.conflicts],
    refusal: (data) => (isOfFirst(data as object) ? first : second).refusal(data),
  };
}

/** Events leave the default team out. */
export function loggedTeam(team: string | undefined): string | undefined {
  return team === DEFAULT_TEAM ? undefined : team;
}

interface RecordOptions extends Pick<AppendOptions, 'request'> {
  precondition?: Precondition;
}

/** Appends what an operator asked for, in their name: all of it, or none. */
export async function record(
  log: EventLog,
  actor: string,
  events: OperatorEvent[],
  { request, precondition }: RecordOptions = {},
): Promise<Accepted> {
  const entries = events.map((event) => ({ ...event, source: sources.api, actor }));
  const appended = await (precondition
    ? log.appendUnless(entries, precondition, request)
    : log.append(entries, { request }));
  if (precondition && appended.status === 'conflict') throw precondition.refusal(appended.data);
  // Only a service's append can be fenced.
  if (appended.status !== 'appended') {
    throw new ApiProblem('keyReused', 'This Idempotency-Key was used for other documents. Send a new key.');
  }
  return { position: appended.position };
}

/** The first argument of `append_events`, for a statement that changes a table and logs that change at once. */
export function draftsOf(actor: string, event: OperatorEvent): string {
  return JSON.stringify([rowOf({ ...event, source: sources.api, actor })]);
}
