import type { Reason, Resources } from './fields';

/** What the filters and scores made of one node. */
export interface NodeVerdict {
  node: string;
  verdict: 'chosen' | 'outscored' | 'refused';
  /** A refusal with its figures, or a score with its parts. */
  reason: Reason;
}

/** Why a run went where it did, or why a workload waits. */
export interface Explanation {
  workload: string;
  job?: string;
  /** Absent for work that waits, or whose roll has stopped. */
  runId?: string;
  /** The position of the log that it was decided from, and when. */
  position: number;
  time: string;
  reason: Reason;
  /** The node that was asked about, or else the best nodes and those that came nearest to fitting. */
  nodes: NodeVerdict[];
  /** How many more nodes there were. */
  omitted: number;
}

/** One thing that applying some documents would lead to. */
export interface PlannedChange {
  /** `replace` and `move` start a replica and stop the one it takes over from, on the same node or from another. */
  action: 'start' | 'stop' | 'replace' | 'move' | 'resize' | 'wait';
  workload: string;
  index?: number;
  node?: string;
  from?: string;
  limits?: Resources;
  reason: Reason;
}

export interface Preview {
  changes: PlannedChange[];
  /** There would be more changes than a preview lists. */
  truncated: boolean;
}
