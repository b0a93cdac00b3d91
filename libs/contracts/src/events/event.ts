import type * as z from 'zod';
import { commandKinds, reportKinds, type CommandType, type ReportType } from '../subjects';
import { observationSchemas } from './observations';
import { operatorSchemas } from './operator';
import { placementSchemas } from './placement';
import type { ReasonOf } from './reason-codes';
import { reportSchemas } from './reports';
import { reputationSchemas } from './reputation';
import { sizingSchemas } from './sizing';

export const serviceNames = ['placement', 'reputation', 'sizing'] as const;
export type ServiceName = (typeof serviceNames)[number];

export const decisionSchemas = { ...placementSchemas, ...reputationSchemas, ...sizingSchemas };
export const eventSchemas = { ...reportSchemas, ...operatorSchemas, ...observationSchemas, ...decisionSchemas };

export type EventType = keyof typeof eventSchemas;
export type DecisionType = keyof typeof decisionSchemas;
export type DataOf<T extends EventType> = z.infer<(typeof eventSchemas)[T]>;

export const eventTypes = Object.keys(eventSchemas) as EventType[];
export const decisionTypes = Object.keys(decisionSchemas) as DecisionType[];
export const decisionTypesOf = {
  placement: Object.keys(placementSchemas),
  reputation: Object.keys(reputationSchemas),
  sizing: Object.keys(sizingSchemas),
} as Record<ServiceName, DecisionType[]>;

type WithOwnReason<T extends EventType> = T extends DecisionType ? { reason: ReasonOf<T> } : unknown;

/** An event before the log has given it a place. A report names the node whose subject it came on. */
export type Draft<T extends EventType = EventType> = {
  [K in T]: { type: K; data: DataOf<K> & WithOwnReason<K> } & (K extends ReportType ? { node: string } : unknown);
}[T];

export type Decision = Draft<DecisionType>;

/** An event as a decider sees it. `timeMs` is when the log recorded it, and never decreases. */
export type LogEvent<T extends EventType = EventType> = Draft<T> & { position: number; timeMs: number };

export function isReport<E extends { type: EventType }>(event: E): event is E & Draft<ReportType> {
  return Object.hasOwn(reportKinds, event.type);
}

export function isCommand<E extends { type: EventType }>(event: E): event is E & Draft<CommandType> {
  return Object.hasOwn(commandKinds, event.type);
}

export function isDecision<E extends { type: EventType }>(event: E): event is E & Decision {
  return Object.hasOwn(decisionSchemas, event.type);
}
