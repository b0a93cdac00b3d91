import type { ReasonOf, RunTemplate, ServiceSpec } from '@berth/contracts';
import type { View } from '@berth/decider';
import { runsOf, type Run } from '../../runs/run';
import type { State, StateView } from '../../state';
import { workloadKey, type Workload } from '../workload';

export interface Revision {
  revision: number;
  template: RunTemplate;
}

export interface Replica {
  attempts: number;
  /** Exits in a row, which set the back-off. */
  crashes: number;
  notBeforeMs: number;
}

export interface Service extends Workload {
  kind: 'service';
  spec: ServiceSpec;
  revision: number;
  lastRevision: number;
  /** How many of its open runs are of another revision. */
  otherRevisionRuns: number;
  /** Some run of this revision has stayed up. */
  proven: boolean;
  replicas: Map<number, Replica>;
  /** The indexes whose room may still be held. A hold that runs out is not taken off this list. */
  vacancies: Set<number>;
  roll?: {
    /** The last revision that worked, to fall back on. */
    from: Revision;
    /** How many replicas ran when the roll began. It never stops one for room while fewer run. */
    floor: number;
    failures: number;
    lastFailure?: string;
    halted?: ReasonOf<'berth.service.halted'>;
  };
}

export function serviceOf(state: State, name: string): Service | undefined;
export function serviceOf(state: StateView, name: string): View<Service> | undefined;
export function serviceOf(state: StateView, name: string): View<Service> | undefined {
  return state.workloads.get(workloadKey({ workload: name })) as View<Service> | undefined;
}

/** What new runs start from: the applied revision, or the last one that worked if the roll has stopped. */
export function wantedRevision({ roll, revision, spec }: View<Service>): View<Revision> {
  return roll?.halted ? roll.from : { revision, template: spec.template };
}

/** Whether a run has been up for long enough that a roll may rely on it. */
export function isProven(state: StateView, { startedAtMs }: View<Run>, nowMs: number): boolean {
  return startedAtMs !== undefined && nowMs >= startedAtMs + state.policy.placement.provenAfterMs;
}

/** A roll is under way until the old runs are gone and a new one has stayed up. */
export function isRolling(state: StateView, service: View<Service>, nowMs: number): boolean {
  const runs = runsOf(state, service.runs);
  if (runs.some((run) => run.revision !== service.revision && !run.stop)) return true;
  return !service.proven && !runs.some((run) => run.revision === service.revision && isProven(state, run, nowMs));
}

/** What a roll would go back to, for as long as it has stopped or still may. */
export function fallbackOf(state: StateView, service: View<Service>, nowMs: number): View<RunTemplate> | undefined {
  const { roll } = service;
  if (!roll) return undefined;
  const hasFailed = roll.halted !== undefined || roll.failures >= state.policy.placement.haltAfter;
  return hasFailed || isRolling(state, service, nowMs) ? roll.from.template : undefined;
}
