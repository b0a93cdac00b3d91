import type { GpuShare, JobResult } from './events/placement';
import type { Capacity, Outcome, RunResult } from './events/reports';
import type { TrustStatus } from './events/reputation';
import type { JobSize } from './events/sizing';
import type { ProfileSize, ProfileSpec, RunTemplate } from './events/specs';
import type { Labels, Reason, Resources, Runtime } from './fields';

/* The items of the API's lists. Times are RFC 3339. */

export interface NodeView {
  id: string;
  /** `returning`: it was lost, and takes no work until its stray runs have stopped. `observing`: it has no runtime. */
  status:
    'ready' | 'suspect' | 'lost' | 'returning' | 'cordoned' | 'draining' | 'drained' | 'quarantined' | 'observing';
  hostname?: string;
  labels: Labels;
  runtimes: Runtime[];
  capacity: Capacity;
  booked: Resources & { gpus: GpuShare[] };
  usage?: Resources;
  temperatureC?: number;
  /** How many runs are booked on it. */
  runs: number;
  overrides: { override: 'force' | 'avoid'; workload?: string; until?: string }[];
  /** While it drains: the first of the runs that are still on it. */
  blockedBy?: string[];
  /** The API adds this from the reputation service's own read model. */
  reputation?: ReputationView;
}

export interface ReputationView {
  id: string;
  status: TrustStatus;
  score: number;
  /** The points that add up to the score. */
  parts: { success: number; failure: number; thermalSpike: number; slowness: number; outages: number };
  /** How many runs have counted. */
  samples: number;
  lastSeen: string;
  /** Why it has its status, unless it has always been trusted. */
  reason?: Reason;
  /** When its quarantine turns into probation. */
  coolOffEndsAt?: string;
  /** Its latest runs and outages, newest first. */
  history: ReputationEntry[];
}

export interface ReputationEntry {
  at: string;
  result: Exclude<RunResult, 'cancelled'> | 'neverStarted' | 'outage';
  /** Absent for an outage, as is `workload`. */
  runId?: string;
  workload?: string;
  /** How far it counts against the node, from 0 to 1, and why. Both are absent for a success. */
  blame?: number;
  reason?: Reason;
  /** A success's duration over that of the workload on other nodes. */
  relativeDuration?: number;
  thermalSpike?: boolean;
}

export interface ServiceView {
  id: string;
  /** `halted`: its roll stopped, and `reason` says why. `waiting`: some replica fits nowhere. */
  status: 'running' | 'starting' | 'restarting' | 'rolling' | 'halted' | 'waiting' | 'deleting';
  replicas: number;
  running: number;
  revision: number;
  priority: number;
  template: RunTemplate;
  reason?: Reason;
}

export interface JobView {
  /** The submission's id. */
  id: string;
  name: string;
  status: 'pending' | 'waiting' | 'running' | JobResult;
  tasks: number;
  running: number;
  succeeded: number;
  failed: number;
  priority: number;
  profile?: string;
  /** For a job with redundancy: its extra runs, those whose success counted, and how long those that ended held room. */
  copies?: { started: number; won: number; runTimeMs: number };
  submittedAt: string;
  finishedAt?: string;
  /** Why it waits, or how it ended. */
  reason?: Reason;
}

export interface RunView extends Pick<Outcome, 'exitCode' | 'message' | 'memoryPeakBytes' | 'oom' | 'cpu' | 'limits'> {
  id: string;
  status: 'assigned' | 'running' | 'stopping' | RunResult;
  node: string;
  workload: string;
  profile?: string;
  port?: number;
  startedAt?: string;
  finishedAt?: string;

  /* The rest is absent for a run that Berth did not assign. */
  job?: string;
  index?: number;
  attempt?: number;
  /** A spare run of a job with redundancy, which gives way to other work. */
  extra?: boolean;
  revision?: number;
  gpus?: GpuShare[];
  assignedAt?: string;
  /** The position of its assign, which holds the reason for the choice of node. */
  position?: number;
  /** Why placement stopped it or gave it up. */
  reason?: Reason;
}

export interface ProfileView extends ProfileSize {
  id: string;
  /** The sizing mode. */
  status: ProfileSpec['sizing']['mode'];
  sizing: ProfileSpec['sizing'];
  /** The size that sizing would set, while that advice stands. */
  advice?: ProfileSize & {
    reason: Reason;
    /** The memory that each run would no longer book. Negative for a raise. */
    freesBytes: number;
  };
  /** Under `tight`: the sizes of the latest submissions, which in mode `advise` are only advice. */
  sized?: {
    submissions: number;
    smallestBytes: number;
    largestBytes: number;
    /** How much less than the cap they come to, on average. */
    freesBytes: number;
    latest: Pick<JobSize, 'job' | 'workload' | 'memoryBytes' | 'reason'>;
  };
  /** The size in the document that was last applied. */
  applied: ProfileSize;
  /** The latest automatic change. */
  lastChange?: { at: string; from: ProfileSize; to: ProfileSize; revert: boolean; reason: Reason };
}

/** Each read model's name, and the kind of item that it holds. */
export interface Views {
  nodes: NodeView;
  services: ServiceView;
  jobs: JobView;
  runs: RunView;
  reputations: ReputationView;
  profiles: ProfileView;
}
