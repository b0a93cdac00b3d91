import type { ReputationEntry } from '@berth/contracts';

/* The entries of a node's history: its latest successes, failures and outages. */

interface Logged {
  position: number;
  /** The position of the latest event that brought evidence about it. */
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
  /** Its duration divided by the workload's median on other nodes, where that is known. */
  relativeDuration?: number;
}

/** A failure, with the evidence that has come in so far. */
export interface Failure extends Ended {
  kind: 'failure';
  result: Exclude<ReputationEntry['result'], 'succeeded' | 'outage'>;
  branch?: string;
  /** As in `OpenRun`. Absent unless Berth assigned the run. */
  siblingGroup?: string;
  metOwnCap: boolean;
  /** The other nodes where this workload and branch have only succeeded around that time. */
  succeededOn: string[];
  failedOn: string[];
  /** The other nodes where a sibling had been running much longer than this run did, and has not failed since. */
  outlivedOn: string[];
  /**
   * Whether a sibling, or a later run, has succeeded elsewhere. Older successes may be from before the workload broke.
   */
  provenElsewhere: boolean;
  /** How the same task did on other nodes. */
  retry?: 'succeeded' | 'failed';
  /** How many more results from other nodes will count as evidence about it. */
  awaited: number;
}

export interface Outage extends Logged {
  kind: 'outage';
  /** The workload of a task that brought down this node and others. */
  culprit?: string;
}

export type Entry = Success | Failure | Outage;

/**
 * A cohort is the runs of one workload on one branch. A failure is compared with its cohort's results on other nodes.
 */
export function cohortOf({ workload, branch }: { workload: string; branch?: string }): string {
  return `${workload}\0${branch ?? ''}`;
}
