import type { Seniority } from '../queue/seniority';
import { withGrowth, withRun, type Candidate } from '../search/candidate';
import type { Amounts } from './amounts';

/** Keeps all junior work off a node, until the workload that has waited long for it gets a run. */
export interface Reservation {
  type: 'reservation';
  node: string;
  owner: Seniority;
}

/** Keeps the room that a run has left, or is leaving, for the run that will take its place. */
export interface Vacancy {
  type: 'vacancy';
  node: string;
  /** Preemption made it, and its victims may still be booked there. */
  claimed?: true;
  /** The key of the workload. */
  owner: string;
  amounts: Amounts;
  /** The amounts count as this team's meanwhile. */
  team: string;
  /** One of its slots is kept as well. */
  profile?: string;
  /** Until then not even the owner may use it, since the run that it is for is backing off. */
  fromMs: number;
  untilMs: number;
}

/** Keeps all work off a node. */
export interface Pause {
  type: 'pause';
  node: string;
  untilMs: number;
}

/** A node has one pause at most, which is kept under this id. */
export function pauseId(node: string): string {
  return `pause ${node}`;
}

/** Keeps a node's free memory for the runs that wait to grow there. Each plan makes it anew. */
interface RoomToGrow {
  type: 'growth';
  node: string;
}

/** Time can end these with no event, so the index cannot show them, and each plan applies them afresh. */
export type TimedHold = Vacancy | Pause;

/** The one way to keep room free. */
export type Hold = Reservation | RoomToGrow | TimedHold;

/** The node as other work sees it under a hold. */
export function withHold(node: Candidate, hold: Hold): Candidate {
  switch (hold.type) {
    case 'reservation':
      return { ...node, reservedFor: hold.owner };
    case 'vacancy':
      return { ...withRun(node, hold.amounts), probation: node.probation };
    case 'growth':
      return withGrowth(node, { cpuMillis: 0, memoryBytes: Math.max(0, node.free.memoryBytes) });
    case 'pause':
      return { ...node, paused: true };
  }
}
