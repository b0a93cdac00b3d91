import { REPUTATION_HISTORY } from '@berth/contracts';
import { remember } from '@berth/decider';
import type { Entry, Failure, Outage } from './entry';
import { revise } from './nodes';
import type { OpenRun, ReputationState } from './state';

/* Following one task from node to node tells a bad task from a bad node. */

const MAX_TRAILS = 10_000;

/** What the task left on other nodes, as far as they still remember it. */
function earlierEntries(state: ReputationState, run: OpenRun): { node: string; entry: Entry }[] {
  return (state.trails.get(run.task)?.entries ?? []).flatMap(({ node, position }) => {
    const entry = state.nodes.get(node)?.history.find((entry) => entry.position === position);
    const isRecent = entry && state.timeMs - entry.atMs <= state.policy.evidenceWithinMs;
    return isRecent && node !== run.node ? [{ node, entry }] : [];
  });
}

function extendTrail({ trails, timeMs }: ReputationState, { task, node }: OpenRun, { position }: Entry): void {
  const entries = [...(trails.get(task)?.entries ?? []), { node, position }].slice(-REPUTATION_HISTORY);
  remember(trails, task, { entries, heardAtMs: timeMs }, MAX_TRAILS);
}

/** Tells the task's failures on other nodes how it did here, and returns whether it had any. */
function reportRetry(state: ReputationState, run: OpenRun, retry: Failure['retry']): boolean {
  let failedBefore = false;
  for (const { node, entry } of earlierEntries(state, run)) {
    if (entry.kind !== 'failure') continue;
    entry.retry = retry;
    revise(state, node, entry);
    failedBefore = true;
  }
  return failedBefore;
}

export function taskSucceeded(state: ReputationState, run: OpenRun): void {
  reportRetry(state, run, 'succeeded');
  state.trails.delete(run.task);
}

export function taskFailed(state: ReputationState, run: OpenRun, failure: Failure): void {
  if (reportRetry(state, run, 'failed')) failure.retry = 'failed';
  extendTrail(state, run, failure);
}

/** A task that was on one node after another as each went down is the cause, and their outages are not theirs. */
export function taskWentDown(state: ReputationState, run: OpenRun, outage: Outage): void {
  const earlier = earlierEntries(state, run).filter(({ entry }) => entry.kind === 'outage');
  const downed = [...earlier, { node: run.node, entry: outage }];
  extendTrail(state, run, outage);
  if (new Set(downed.map(({ node }) => node)).size < state.policy.culpritAfter) return;
  for (const { node, entry } of downed) {
    if (entry.kind === 'outage') entry.culprit = run.workload;
    revise(state, node, entry);
  }
}
