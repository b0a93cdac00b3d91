import type { View } from '@berth/decider';
import type { Workload } from '../workloads/workload';
import type { Demand, RunSpec, Shortage } from './ask';
import type { Plan } from './plan';

/** How a workload's turn went. */
export interface Turn {
  workload: View<Workload>;
  demand: Demand;
  /** How many runs it was given. */
  placed: number;
  /** Something of it was started, stopped or resized. */
  progressed: boolean;
  /** What it is still short of, with the spec of the ask that has to wait. */
  shortage?: Shortage & { spec: RunSpec };
}

export type ShortTurn = Required<Turn>;

/** The turns of a pass so far, in their order, by the keys of their workloads. */
export type Turns = ReadonlyMap<string, Turn>;

/** Tries to bring about the room that a workload lacks. True if it did something, so that no other remedy is tried. */
export type Remedy = (turn: ShortTurn, plan: Plan, turns: Turns) => boolean;

export function isShort(turn: Turn): turn is ShortTurn {
  return turn.shortage !== undefined;
}
