import { runKey, runTimes, type LogEvent, type Outcome } from '@berth/contracts';
import { cohortOf, type Failure, type Success } from './entry';
import { seeNode } from './nodes';
import { compareDuration, compareRise } from './baselines';
import { nodesOutliving } from './open-runs';
import { addEntry } from './score';
import type { Node, OpenRun, ReputationState } from './state';
import { taskFailed, taskSucceeded, taskWentDown } from './attempts';
import { compareWithPeers, MAX_PEER_RESULTS } from './peer-results';

const NEAR_CAP_PERCENT = 95;

type Ending = Omit<Success, 'kind' | 'relativeDuration'> & Pick<Failure, 'branch'>;

/**
 * Whether a run was killed at its own memory limit. As in sizing, any kill counts unless the report blames the host.
 */
function metOwnCap({ oom, limits, memoryPeakBytes = 0 }: Outcome): boolean {
  if (oom?.ownLimit || oom?.anyLimit) return true;
  if (!oom?.killed) return false;
  const isNear = memoryPeakBytes * 100 >= (limits?.memoryBytes || Infinity) * NEAR_CAP_PERCENT;
  return oom.ownLimit === undefined || (oom.anyLimit === false && isNear);
}

function recordSuccess(state: ReputationState, node: Node, success: Success & Ending, run: OpenRun | undefined): void {
  addEntry(node, success, state.policy);
  compareWithPeers(state, cohortOf(success), {
    node: node.id,
    succeeded: true,
    atMs: success.atMs,
    siblingGroup: run?.siblingGroup,
  });
  if (run) taskSucceeded(state, run);
}

function recordFailure(
  state: ReputationState,
  node: Node,
  ending: Ending & Pick<Failure, 'result' | 'metOwnCap'>,
  run: OpenRun | undefined,
): void {
  const failure: Failure = {
    kind: 'failure',
    ...ending,
    siblingGroup: run?.siblingGroup,
    succeededOn: [],
    failedOn: [],
    outlivedOn: [],
    provenElsewhere: false,
    awaited: ending.metOwnCap ? 0 : MAX_PEER_RESULTS,
  };
  addEntry(node, failure, state.policy);
  if (failure.metOwnCap) return;
  if (run) failure.outlivedOn = nodesOutliving(state, run);
  compareWithPeers(state, cohortOf(failure), { node: node.id, succeeded: false, atMs: failure.atMs }, failure);
  if (run) taskFailed(state, run, failure);
}

function finishRun(state: ReputationState, event: LogEvent<'berth.run.finished'>): void {
  const { data, position, timeMs } = event;
  const { runId, branch, temperatureRiseC } = data;
  const node = seeNode(state, event.node, event);
  const run = state.openRuns.get(runKey(node.id, runId));
  const result = run?.stopped === 'timedOut' && data.result !== 'succeeded' ? 'timedOut' : data.result;
  // A failure is ignored if placement was stopping the run, or had already counted it as lost.
  const wasWanted = !run || (run.stopped !== 'unwanted' && run.lostAtMs === undefined);
  if (result === 'cancelled' || (result !== 'succeeded' && !wasWanted)) return;

  const workload = run?.workload ?? data.workload;
  const { startedAtMs, finishedAtMs } = runTimes(event);
  // A clock that is behind must not pass a failure off as old: no run ends before it is assigned.
  const atMs = Math.max(finishedAtMs, Math.min((run?.assignedAtMs ?? -Infinity) + finishedAtMs - startedAtMs, timeMs));
  const thermalSpike =
    temperatureRiseC === undefined
      ? undefined
      : compareRise(state, workload, { node: node.id, value: temperatureRiseC });
  const ending = { position, revisedAt: position, loggedAtMs: timeMs, atMs, runId, workload, branch, thermalSpike };

  if (result === 'succeeded') {
    const isTimed = !run?.isReplica && !run?.stopped;
    const sample = { node: node.id, value: finishedAtMs - startedAtMs };
    const relativeDuration = isTimed ? compareDuration(state, workload, sample) : undefined;
    recordSuccess(state, node, { kind: 'success', ...ending, relativeDuration }, run);
  } else {
    recordFailure(state, node, { result, metOwnCap: metOwnCap(data), ...ending }, run);
  }
}

function loseRun(state: ReputationState, { data, position, timeMs }: LogEvent<'berth.run.lost'>): void {
  const { runId, workload } = data;
  const node = state.nodes.get(data.node);
  const run = state.openRuns.get(runKey(data.node, runId));
  if (!node) return;
  if (data.reason.code === 'neverStarted') {
    const ending = { position, revisedAt: position, loggedAtMs: timeMs, atMs: timeMs, runId, workload };
    recordFailure(state, node, { ...ending, result: 'neverStarted', metOwnCap: false }, run);
    state.touched.add(node.id);
    return;
  }
  // The outage is the node's penalty, however many runs it cost.
  const outage = node.history.at(-1);
  if (run && outage?.kind === 'outage' && state.lost.has(node.id)) taskWentDown(state, run, outage);
}

/** Writes what happens on each node into its history. */
export function evolveOutcomes(state: ReputationState, event: LogEvent): void {
  if (event.type === 'berth.run.finished') finishRun(state, event);
  if (event.type === 'berth.run.lost') loseRun(state, event);
  if (event.type === 'berth.node.lost' && event.data.blamed) {
    const { position, timeMs } = event;
    const node = state.nodes.get(event.data.node) ?? seeNode(state, event.data.node, event);
    addEntry(node, { kind: 'outage', position, revisedAt: position, loggedAtMs: timeMs, atMs: timeMs }, state.policy);
    state.touched.add(node.id);
  }
}
