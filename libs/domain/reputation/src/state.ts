import {
  defaultPolicy,
  type Policy,
  type ProfileSize,
  type Reason,
  type RunTemplate,
  type Telemetry,
  type TrustStatus,
} from '@berth/contracts';
import { newAgenda, type Agenda } from '@berth/decider';
import type { Entry } from './entry';

export type ReputationPolicy = Policy['reputation'];

/** A node's moving averages as they stood at `atMs`. */
export interface Averages {
  /** How far `success` is above its starting value, so that every figure heals towards zero. */
  successGain: number;
  failure: number;
  thermalSpike: number;
  /** In typical runs: 1 is as fast as the fleet. */
  duration: number;
  outages: number;
  samples: number;
  atMs: number;
}

/** What the last `reputation.changed` said of a node. */
export interface Standing {
  status: TrustStatus;
  /** Absent until a score is published. */
  score?: number;
  /** The position that the score took account of. */
  scoredAt: number;
  /** The reason for the status, and the position and time at which it was given. */
  reason?: Reason;
  position: number;
  sinceMs: number;
  /** How many times it has been quarantined since it was last trusted. */
  strikes: number;
  /** The position of the first failure for which it is quarantined. */
  groundsFrom: number;
}

export interface Node {
  id: string;
  /** The averages before `history`, whose entries new evidence can still change. */
  settled: Averages;
  history: Entry[];
  standing: Standing;
  lastSeenMs: number;
  offers?: Pick<Telemetry, 'capacity' | 'runtimes' | 'labels'>;
}

/** A run that Berth assigned, until its outcome. */
export interface OpenRun {
  node: string;
  workload: string;
  /** Runs of one submission, or of one revision of a service, are siblings. */
  version: string;
  task: string;
  isReplica: boolean;
  assignedAtMs: number;
  startedAtMs?: number;
  /** Why placement told it to stop, which says more than the outcome that follows. */
  stopped?: 'timedOut' | 'unwanted';
  lostAtMs?: number;
}

/** One node's latest result for a workload and branch. */
export interface Witness {
  node: string;
  succeeded: boolean;
  atMs: number;
  version?: string;
}

export interface Subject {
  witnesses: Witness[];
  /** The nodes with failures that still await witnesses. */
  suspects: string[];
  heardAtMs: number;
}

/** The latest figures of one workload's runs. */
export interface Norms {
  durationsMs: Sample[];
  risesC: Sample[];
  heardAtMs: number;
}

export interface Sample {
  node: string;
  value: number;
}

/** The entries, in several nodes' histories, that one task has left. */
export interface Trail {
  entries: { node: string; position: number }[];
  heardAtMs: number;
}

/** What a workload asks of a node. */
export type Need = Pick<RunTemplate, 'size' | 'gpu' | 'nodeLabels'> & { runtimes: Telemetry['runtimes'] };

export interface ReputationState {
  policy: ReputationPolicy;
  nodes: Map<string, Node>;
  lost: Set<string>;
  cordoned: Set<string>;
  quarantined: Set<string>;
  /** The nodes that have earned a quarantine and are not in one. */
  accused: Set<string>;

  openRuns: Map<string, OpenRun>;
  /** The keys of each version's running runs, in the order in which they started. */
  siblings: Map<string, Set<string>>;
  subjects: Map<string, Subject>;
  norms: Map<string, Norms>;
  trails: Map<string, Trail>;

  /** The distinct needs of live workloads, keyed by their JSON, and which of them each workload has. */
  needs: Map<string, { need: Need; workloads: number }>;
  needOf: Map<string, string>;
  profiles: Map<string, { size: ProfileSize; applied: ProfileSize }>;

  agenda: Agenda;
  /** The nodes that the latest event changed. */
  touched: Set<string>;
  position: number;
  timeMs: number;
}

export function initialState(): ReputationState {
  return {
    policy: defaultPolicy.reputation,
    nodes: new Map(),
    lost: new Set(),
    cordoned: new Set(),
    quarantined: new Set(),
    accused: new Set(),
    openRuns: new Map(),
    siblings: new Map(),
    subjects: new Map(),
    norms: new Map(),
    trails: new Map(),
    needs: new Map(),
    needOf: new Map(),
    profiles: new Map(),
    agenda: newAgenda(),
    touched: new Set(),
    position: 0,
    timeMs: 0,
  };
}
