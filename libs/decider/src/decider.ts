import type { Decision, LogEvent, ServiceName } from '@berth/contracts';
import type { View } from './view';

/** One call of `decide`: the position that the state had reached, and the time. */
export interface Pass {
  position: number;
  nowMs: number;
}

/** What the log keeps with a batch of decisions, which is all that is needed to compute it again. */
export interface Batch extends Pass {
  version: number;
  size: number;
  /** The decider may have stopped early, so this pass is not settled and the next one carries on. */
  full: boolean;
  /** The last pass that was settled. A pass that decides nothing appends nothing, so this is its only trace. */
  settled: Pass;
}

/** A decider may stop once the weights of its decisions add up to this. */
export const FULL_BATCH = 2000;

const CHARACTERS_PER_WEIGHT = 4096;

/** One for most decisions. An assign carries its document, and a batch of large ones must still fit in one append. */
export function weightOf({ type, data }: Decision): number {
  if (type !== 'berth.run.assigned') return 1;
  const { command, env, health, image, wasm, envFile, workdir } = data;
  return Math.ceil(
    JSON.stringify([command, env, health, image, wasm, envFile, workdir]).length / CHARACTERS_PER_WEIGHT,
  );
}

/**
 * A service's rules, with no clock, I/O or randomness. `State` is plain data (objects, arrays, maps and sets, linked
 * by id rather than in cycles), so that the runtime can snapshot it without the decider's help.
 */
export interface Decider<State> {
  name: ServiceName;
  /** Raise it when the same events would give other decisions. */
  version: number;
  /** Raise it when the shape or meaning of `State` changes, so that older snapshots are ignored. */
  stateVersion: number;
  initial(): State;
  /** Folds one event into the state, in place. Never throws: late, repeated and out-of-order reports are normal. */
  evolve(state: State, event: LogEvent): void;
  /** The decisions now due, from what changed and the timers that are due. */
  decide(state: View<State>, nowMs: number): Decision[];
  /**
   * Forgets the changes and timers that a pass has looked at, and nothing newer. Settling a later pass must cover an
   * earlier one, and `evolve` must not depend on what was settled, since a replay does not see empty passes.
   */
  settle(state: State, pass: Pass): void;
  /** When the earliest timer falls due. */
  wakeAt(state: State): number | undefined;
}
