import type { ReputationEntry } from '@berth/contracts';

/* What a node's history is made of. */

interface Logged {
  position: number;
  /** The position of the latest event that bore on it. */
  revisedAt: number;
  loggedAtMs: number;
  /** When it happened. An outcome may arrive much later. */
  atMs: number;
}

interface Ended extends Logged {
  runId: string;
  workload: string;
  /** Absent when the temperature was not reported. */
  thermalSpike?: boolean;
}

export interface Success extends Ended {
  kind: 'success';
  /** Its duration over that of the workload on other nodes, where that is known. */
  relativeDuration?: number;
}

/** A failure, with the evidence that has come in so far. */
export interface Failure extends Ended {
  kind: 'failure';
  result: Exclude<ReputationEntry['result'], 'succeeded' | 'outage'>;
  branch?: string;
  /** The submission or the service's revision, for a run that Berth assigned. */
  version?: string;
  metOwnCap: boolean;
  /** The other nodes where this workload and branch have only succeeded around that time. */
  succeededOn: string[];
  failedOn: string[];
  /** The other nodes whose runs of the same version had lasted well beyond this one, and have not failed since. */
  outlivedOn: string[];
  /** False while every success is of an earlier version, which cannot show that this one works anywhere. */
  provenElsewhere: boolean;
  /** How the same task did on other nodes. */
  retry?: 'succeeded' | 'failed';
  /** How many more witnesses will be heard. */
  awaited: number;
}

export interface Outage extends Logged {
  kind: 'outage';
  /** The workload of a task that brought down this node and others. */
  culprit?: string;
}

export type Entry = Success | Failure | Outage;

/** Runs of one workload on one branch can bear witness for each other. */
export function subjectOf({ workload, branch }: { workload: string; branch?: string }): string {
  return `${workload}\0${branch ?? ''}`;
}
