import { familyOf, runKey, runTimes, type LogEvent, type Outcome } from '@berth/contracts';
import type { Failure, Success } from './entry';
import { fitsNowhereElse } from './fleet';
import { seeNode } from './nodes';
import { compareDuration, compareRise } from './baselines';
import { noteOutliving } from './open-runs';
import { addEntry } from './score';
import type { Node, OpenRun, ReputationState } from './state';
import { taskFailed, taskSucceeded, taskWentDown } from './attempts';
import { compareWithPeers, noEvidence } from './peer-results';

const NEAR_CAP_PERCENT = 95;

type Work = Pick<Failure, 'family' | 'branch' | 'siblingGroup'>;

/**
 * Whether a run was killed at its own memory limit. As in sizing, any kill counts unless the report blames the host.
 */
function metOwnCap({ oom, limits, memoryPeakBytes = 0 }: Outcome): boolean {
  if (oom?.ownLimit || oom?.anyLimit) return true;
  if (!oom?.killed) return false;
  const isNear = memoryPeakBytes * 100 >= (limits?.memoryBytes || Infinity) * NEAR_CAP_PERCENT;
  return oom.ownLimit === undefined || (oom.anyLimit === false && isNear);
}

function assignedAtOf(run: OpenRun | undefined): number | undefined {
  return run?.isReplica ? undefined : run?.assignedAt;
}

function recordSuccess(
  state: ReputationState,
  node: Node,
  success: Success,
  work: Work,
  run: OpenRun | undefined,
): void {
  addEntry(node, success, state.policy);
  const beganAt = run?.assignedAt ?? success.position;
  compareWithPeers(state, work, { node: node.id, succeeded: true, atMs: success.atMs, beganAt });
  if (run) taskSucceeded(state, run);
}

function recordFailure(
  state: ReputationState,
  node: Node,
  ending: Omit<Failure, 'kind' | 'isPinned' | 'evidence' | 'outlivedOn'>,
  run: OpenRun | undefined,
): void {
  // An operator who cordons a node may well stop its agent or reboot it.
  if (state.cordoned.has(node.id) && (ending.result === 'lost' || ending.result === 'neverStarted')) return;
  const failure: Failure = {
    kind: 'failure',
    ...ending,
    assignedAt: assignedAtOf(run),
    isPinned: run !== undefined && (run.hasVolume || fitsNowhereElse(state, run)),
    evidence: noEvidence(),
    outlivedOn: [],
  };
  addEntry(node, failure, state.policy);
  if (failure.metOwnCap) return;
  if (run) noteOutliving(state, run, failure);
  const beganAt = run?.assignedAt ?? failure.position;
  compareWithPeers(state, failure, { node: node.id, succeeded: false, atMs: failure.atMs, beganAt }, failure);
  if (run) taskFailed(state, run, failure);
}

function workOf(run: OpenRun | undefined, data: Pick<Outcome, 'workload' | 'family' | 'branch'>): Work {
  return { family: run?.family ?? familyOf(data), branch: run?.branch ?? data.branch, siblingGroup: run?.siblingGroup };
}

function finishRun(state: ReputationState, event: LogEvent<'berth.run.finished'>): void {
  const { data, position, timeMs } = event;
  const { runId, temperatureRiseC } = data;
  const node = seeNode(state, event.node, event);
  const run = state.openRuns.get(runKey(node.id, runId));
  const result = run?.stopped === 'timedOut' && data.result !== 'succeeded' ? 'timedOut' : data.result;
  // A failure is ignored if placement was stopping the run, or had already counted it as lost.
  const wasWanted = !run || (run.stopped !== 'unwanted' && run.lostAtMs === undefined);
  if (result === 'cancelled' || data.noAttachment || (result !== 'succeeded' && !wasWanted)) return;

  const workload = run?.workload ?? data.workload;
  const work = workOf(run, data);
  const { startedAtMs, finishedAtMs } = runTimes(event);
  // A clock that is behind must not pass a failure off as old: no run ends before it is assigned.
  const atMs = Math.max(finishedAtMs, Math.min((run?.assignedAtMs ?? -Infinity) + finishedAtMs - startedAtMs, timeMs));
  const thermalSpike =
    temperatureRiseC === undefined
      ? undefined
      : compareRise(state, work.family, { node: node.id, value: temperatureRiseC });

  if (result === 'succeeded') {
    const isTimed = !run?.isReplica && !run?.stopped;
    const sample = { node: node.id, value: finishedAtMs - startedAtMs };
    const relativeDuration = isTimed
      ? compareDuration(state, work.family, sample, run?.hasWideFamily ?? false)
      : undefined;
    // No spread: an entry is read again at each of its node's outcomes, and V8 lays out a plain literal best.
    const success: Success = {
      kind: 'success',
      position,
      revisedAt: position,
      loggedAtMs: timeMs,
      atMs,
      runId,
      workload,
      thermalSpike,
      relativeDuration,
      assignedAt: assignedAtOf(run),
    };
    recordSuccess(state, node, success, work, run);
  } else {
    const ending = { position, revisedAt: position, loggedAtMs: timeMs, atMs, runId, workload, thermalSpike };
    recordFailure(state, node, { result, metOwnCap: metOwnCap(data), ...ending, ...work }, run);
  }
}

function loseRun(state: ReputationState, { data, position, timeMs }: LogEvent<'berth.run.lost'>): void {
  const { runId, workload } = data;
  const node = state.nodes.get(data.node);
  const run = state.openRuns.get(runKey(data.node, runId));
  if (!node) return;
  if (data.reason.code === 'neverStarted') {
    const ending = { position, revisedAt: position, loggedAtMs: timeMs, atMs: timeMs, runId, workload };
    recordFailure(state, node, { ...ending, ...workOf(run, data), result: 'neverStarted', metOwnCap: false }, run);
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
