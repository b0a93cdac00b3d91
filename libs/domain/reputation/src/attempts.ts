import { REPUTATION_HISTORY } from '@berth/contracts';
import { remember } from '@berth/decider';
import type { Entry, Failure, Outage } from './entry';
import { revise } from './nodes';
import type { OpenRun, ReputationState } from './state';

/*
 * Follows a task's failed attempts from node to node. If it fails everywhere, the task is at fault, and not the nodes.
 */

const MAX_TASKS = 10_000;

/**
 * The task's earlier failures and outages on other nodes, as far as they are recent and still in those nodes'
 * histories.
 */
function earlierEntries(state: ReputationState, run: OpenRun): { node: string; entry: Entry }[] {
  return (state.attempts.get(run.task)?.entries ?? []).flatMap(({ node, position }) => {
    const entry = state.nodes.get(node)?.history.find((entry) => entry.position === position);
    const isRecent = entry && state.timeMs - entry.atMs <= state.policy.evidenceWithinMs;
    return isRecent && node !== run.node ? [{ node, entry }] : [];
  });
}

function addAttempt({ attempts, timeMs }: ReputationState, { task, node }: OpenRun, { position }: Entry): void {
  const entries = [...(attempts.get(task)?.entries ?? []), { node, position }].slice(-REPUTATION_HISTORY);
  remember(attempts, task, { entries, updatedAtMs: timeMs }, MAX_TASKS);
}

/** Notes this attempt's result on the task's earlier failures on other nodes, and returns whether there were any. */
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
  state.attempts.delete(run.task);
}

export function taskFailed(state: ReputationState, run: OpenRun, failure: Failure): void {
  if (reportRetry(state, run, 'failed')) failure.retry = 'failed';
  addAttempt(state, run, failure);
}

/**
 * If a task was on several nodes in turn as each went down, it is taken for the cause, and the nodes are not blamed.
 */
export function taskWentDown(state: ReputationState, run: OpenRun, outage: Outage): void {
  const earlier = earlierEntries(state, run).filter(({ entry }) => entry.kind === 'outage');
  const downed = [...earlier, { node: run.node, entry: outage }];
  addAttempt(state, run, outage);
  if (new Set(downed.map(({ node }) => node)).size < state.policy.culpritAfter) return;
  for (const { node, entry } of downed) {
    if (entry.kind === 'outage') entry.culprit = run.workload;
    revise(state, node, entry);
  }
}
