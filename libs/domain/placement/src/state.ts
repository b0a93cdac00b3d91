import {
  defaultPolicy,
  type GpuShare,
  type JobResult,
  type JobSize,
  type JobSpec,
  type Outcome,
  type Policy,
  type ProfileSize,
  type ProfileSpec,
  type Reason,
  type Resources,
  type RunTemplate,
  type ServiceSpec,
  type Telemetry,
  type TrustStatus,
} from '@berth/contracts';
import { newAgenda, newTimers, type Agenda, type Timers } from '@berth/decider';
import { newCopiesState, type CopiesState, type JobCopies } from './copies/state';
import type { Booking } from './search/candidate';
import { newFleetIndex, type FleetIndex } from './search/fleet';
import { newDemand, type Demand } from './search/mix';

export interface Override {
  override: 'force' | 'avoid';
  workload?: string;
  untilMs?: number;
}

/** A workload's place in the queue: by priority, then by the position at which it was first applied. */
export interface Seniority {
  key: string;
  priority: number;
  position: number;
}

export interface Node {
  id: string;
  telemetry: Omit<Telemetry, 'runs'>;
  /** False while some other report has registered it, and `telemetry` is a blank. */
  described: boolean;
  /** As last observed; 0 once the node has been heard from. */
  silentMs: number;
  /** What has been decided about that silence. */
  liveness: 'alive' | 'suspect' | 'lost';
  /** Its agent has seen events that the log lacks. */
  ahead?: true;
  cordoned: boolean;
  drain?: { deadlineMs: number; done: boolean };
  reputation?: { score: number; status: TrustStatus };
  /** The one run that a node on probation has been given. */
  trial?: string;
  /** When its latest tasks failed, since its last success or pause. */
  failedAtMs?: number[];
  /** Its latest pauses for failing fast. */
  pausedFor?: { workload: string; atMs: number }[];
  overrides: Override[];
  reservedFor?: Seniority;
  booked: Resources & { gpuMillis: Map<string, number>; ports: number[] };
  /** The part of `booked` that replicas hold, which no wait will free. */
  lasting: Resources;
  /** The runs that are booked here. */
  runs: Set<string>;
  /** Runs that were given up while the node was lost, and may still be alive on it. */
  strays: Set<string>;
  forgetAtMs?: number;
}

export interface Run {
  id: string;
  node: string;
  workload: string;
  job?: string;
  index: number;
  attempt: number;
  revision: number;
  profile?: string;
  /** Of its assign. */
  position: number;
  assignedAtMs: number;
  /** `open` runs are booked. A `lost` one may still report, or be reinstated. */
  phase: 'open' | 'lost' | 'finished';
  startedAtMs?: number;
  startByMs: number;
  timeoutMs?: number;
  /** Started by the redundancy policy, beyond what its job needs. */
  extra?: true;
  /** An extra has been started for it. */
  covered?: true;

  /** As the agent last confirmed them. */
  limits: Resources;
  /** What the last assign or resize asked for. */
  asked: Resources;
  /** The larger of those two, until the agent confirms. */
  booked: Resources;
  /** Of the resize that the agent has yet to confirm. */
  resizePosition?: number;
  usedBytes?: number;
  gpus?: GpuShare[];
  fixedPort?: number;
  port?: number;

  stop?: { position: number; reason: Reason };
  lost?: { atMs: number; reason: Reason };
  outcome?: Outcome;
}

interface WorkloadBase extends Seniority {
  name: string;
  /** Its open runs. */
  runs: Set<string>;
  deleted: boolean;
  waiting?: { reason: Reason; line: string; sinceMs: number; reserved?: string };
}

/** One index of a job that has been tried and is not done. It may have several open runs: the first success counts. */
export interface Task {
  attempts: number;
  runs: Set<string>;
  ownFailures: number;
  nodeFailures: number;
  failedOn: string[];
  /** The largest cap that it has been killed at. */
  killedAtBytes?: number;
  queuedAtMs: number;
}

export interface Job extends WorkloadBase {
  kind: 'job';
  id: string;
  spec: JobSpec;
  submittedAtMs: number;
  /** Present if it was submitted under a `tight` profile in mode `auto`. It waits for the answer until `byMs`. */
  sizing?: { byMs: number; answer?: JobSize };
  /** The first index that has never been assigned. A lower one that `tasks` lacks is done. */
  nextIndex: number;
  tasks: Map<number, Task>;
  /** The tasks that have no open run. */
  retries: Set<number>;
  /** Open runs of tasks that are done. */
  surplus: Set<string>;
  succeeded: number;
  failed: number;
  firstFailure?: string;
  copies?: JobCopies;
  ended?: { result: JobResult; reason: Reason; atMs: number };
}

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

export interface Service extends WorkloadBase {
  kind: 'service';
  spec: ServiceSpec;
  revision: number;
  lastRevision: number;
  /** Some run of this revision has stayed up. */
  proven: boolean;
  replicas: Map<number, Replica>;
  roll?: {
    /** The last revision that worked, to fall back on. */
    from: Revision;
    /** How many replicas ran when the roll began. It never stops one for room while fewer run. */
    floor: number;
    failures: number;
    lastFailure?: string;
    halted?: Reason;
  };
}

export type Workload = Job | Service;

export interface Profile {
  size: ProfileSize;
  applied: ProfileSpec;
}

export interface State {
  logId: string;
  policy: Policy;
  nodes: Map<string, Node>;
  workloads: Map<string, Workload>;
  runs: Map<string, Run>;
  runSerial: number;
  profiles: Map<string, Profile>;
  /** The open runs under each profile's name. */
  profileRuns: Map<string, Set<string>>;
  /** The ids of the unfinished submissions of each job. */
  submissions: Map<string, Set<string>>;
  /** For each workload name, its successes on the nodes that it last succeeded on. */
  familiarity: Map<string, Map<string, number>>;
  /** Waiting workloads, in one line for each shape of request, most senior first. */
  queue: Map<string, Seniority[]>;
  /** The lines that some node could hold. Room that frees up is of no use to the others. */
  hopefulLines: Set<string>;
  /** The room that replicas have just left, which is held until `untilMs` and then offered to their service first. */
  vacancies: Map<string, { service: string; node: string; booking: Booking; untilMs: number }>;
  /** Until when each node that fails fast gets no new work. */
  pauses: Map<string, number>;
  /** The nodes that are silent and not yet lost. */
  silence: { nodes: Set<string>; mass: boolean; pausedUntilMs: number };
  /** Runs whose last assign or unassign has not been confirmed. */
  unconfirmed: Set<string>;
  fleet: FleetIndex;
  demand: Demand;
  copies: CopiesState;
  agendas: { nodes: Agenda; runs: Agenda; workloads: Agenda; reviews: Agenda };
  expiries: { nodes: Timers; runs: Timers; workloads: Timers; vacancies: Timers; pauses: Timers };
}

export function initialState(): State {
  return {
    logId: '',
    policy: defaultPolicy,
    nodes: new Map(),
    workloads: new Map(),
    runs: new Map(),
    runSerial: 0,
    profiles: new Map(),
    profileRuns: new Map(),
    submissions: new Map(),
    familiarity: new Map(),
    queue: new Map(),
    hopefulLines: new Set(),
    vacancies: new Map(),
    pauses: new Map(),
    silence: { nodes: new Set(), mass: false, pausedUntilMs: 0 },
    unconfirmed: new Set(),
    fleet: newFleetIndex(),
    demand: newDemand(),
    copies: newCopiesState(),
    agendas: { nodes: newAgenda(), runs: newAgenda(), workloads: newAgenda(), reviews: newAgenda() },
    expiries: {
      nodes: newTimers(),
      runs: newTimers(),
      workloads: newTimers(),
      vacancies: newTimers(),
      pauses: newTimers(),
    },
  };
}

/** When an event happened, in the log's terms. */
export interface Moment {
  position: number;
  timeMs: number;
}

export function workloadKey({ workload, job }: { workload: string; job?: string }): string {
  return job === undefined ? `service/${workload}` : `job/${job}`;
}

/** A run's workload, unless that is gone, or is a later service of the same name. */
export function workloadOf(state: State, run: Run): Workload | undefined {
  const workload = state.workloads.get(workloadKey(run));
  return workload && workload.position < run.position ? workload : undefined;
}

export function jobOfRun(state: State, run: Run): Job | undefined {
  const workload = workloadOf(state, run);
  return workload?.kind === 'job' ? workload : undefined;
}

export function runsOf(state: State, ids: Iterable<string>): Run[] {
  const runs: Run[] = [];
  for (const id of ids) {
    const run = state.runs.get(id);
    if (run) runs.push(run);
  }
  return runs;
}
