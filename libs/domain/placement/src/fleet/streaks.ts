import { SECOND_MS } from '@berth/contracts';
import type { View } from '@berth/decider';
import { pauseId } from '../ledger/hold';
import { endingOf, wasKilledAtCap } from '../runs/ending';
import type { Run } from '../runs/run';
import type { StateView } from '../state';
import { isOnProbation } from './node';

/*
 * A node that fails everything always has room, so it would take task after task. A healthy node does the same with a
 * careless user's work, and only a try elsewhere (a control) tells the two apart. So placement counts failures in a
 * row and steers later work to other nodes: in `pauses.ts` across jobs, and in the job's `rations.ts` within one.
 * Whether the node is to blame stays reputation's to say.
 */

/** Streaks are kept for the nodes that failed last. Work that fails on more is at fault itself. */
export const MAX_STREAKS = 32;
/** So many nodes, or a tenth of the fleet, may plausibly be broken at once. */
const MAX_BROKEN = 2;
const SHORT_WAIT_MS = 30 * SECOND_MS;

/** Whether a run that has ended failed in a way that its node may have caused. An outage is dealt with elsewhere. */
export function extendsStreak({ nodes }: StateView, run: View<Run>): boolean {
  const ending = endingOf(run);
  if (ending === 'succeeded' || ending === 'withdrawn' || wasKilledAtCap(run) || run.outcome?.noAttachment)
    return false;
  return run.lost?.reason.code !== 'nodeLost' && nodes.get(run.node)?.cordoned === false;
}

/** A node that has broken may well finish what it had begun, so a run from before a streak makes up for one failure only. */
export function takeSuccess(streak: { failures: number; firstPosition: number }, run: View<Run>): 'ended' | 'goesOn' {
  streak.failures -= 1;
  return streak.failures <= 0 || run.position > streak.firstPosition ? 'ended' : 'goesOn';
}

/** The length of streak that more nodes have reached than could be broken, and which the work therefore explains. */
export function usualStreak({ nodes }: StateView, lengths: number[]): number {
  const broken = Math.min(Math.max(MAX_BROKEN, Math.floor(nodes.size / 10)), MAX_STREAKS / 2);
  return lengths.toSorted((a, b) => b - a)[broken] ?? 0;
}

/** Whether a node is on probation or in a long pause, so that no job should count on it. */
export function mayBeLongOut({ nodes, holds }: StateView, id: string, nowMs: number): boolean {
  const node = nodes.get(id);
  return !node || isOnProbation(node) || (holds.get(pauseId(id))?.untilMs ?? 0) > nowMs + SHORT_WAIT_MS;
}
