import type { Decision, LogEvent } from '@berth/contracts';
import { FULL_BATCH, weightOf, type Batch, type Decider, type Pass } from './decider';
import type { View } from './view';

/** A decider's state at one position of the log. It is plain data, and is what a snapshot holds. */
export interface Folded<State> {
  state: State;
  position: number;
  timeMs: number;
  settled: Pass;
}

/** The first event of a batch carries the batch's record, and names the service that decided it. */
export type FoldableEvent = LogEvent & { batch?: Batch & { service: string } };

export function beginFold<State>(decider: Decider<State>): Folded<State> {
  return { state: decider.initial(), position: 0, timeMs: 0, settled: { position: 0, nowMs: 0 } };
}

function settle<State>(decider: Decider<State>, folded: Folded<State>, { position, nowMs }: Pass): void {
  folded.settled = { position, nowMs };
  decider.settle(folded.state, folded.settled);
}

/** Follows the log by one event. Live services, tests and replays all go through here. */
export function foldEvent<State>(decider: Decider<State>, folded: Folded<State>, event: FoldableEvent): void {
  const { batch } = event;
  if (batch?.service === decider.name) settle(decider, folded, batch.full ? batch.settled : batch);
  decider.evolve(folded.state, event);
  folded.position = event.position;
  folded.timeMs = event.timeMs;
}

/** Runs one pass. The caller appends the result, if there is one, and follows the log past it before the next. */
export function decidePass<State>(
  decider: Decider<State>,
  folded: Folded<State>,
  clockMs: number,
): { decisions: Decision[]; batch: Batch } | undefined {
  const pass = { position: folded.position, nowMs: Math.max(clockMs, folded.timeMs, folded.settled.nowMs) };
  const decisions = decider.decide(folded.state as View<State>, pass.nowMs);
  if (decisions.length === 0) {
    settle(decider, folded, pass);
    return undefined;
  }
  const full = decisions.reduce((weight, decision) => weight + weightOf(decision), 0) >= FULL_BATCH;
  return {
    decisions,
    batch: { ...pass, version: decider.version, size: decisions.length, full, settled: folded.settled },
  };
}
