import {
  familyOf,
  formatTime,
  isReport,
  LISTED_MS,
  runKey,
  runTimes,
  type LogEvent,
  type NodeView,
  type Outcome,
  type RunView,
} from '@berth/contracts';
import type { Projection, Touched } from '@berth/decider';
import { touchSecret } from '../attachments/secrets';
import { availabilityOf, type Node } from '../fleet/node';
import { aheadReason } from '../fleet/restore';
import { touchHistory } from '../history/view';
import { resultOf } from '../runs/ending';
import { runOn, type Run } from '../runs/run';
import { touchSchedule } from '../schedules/view';
import type { State } from '../state';
import { touchTeams } from '../teams/view';
import { kindNamedBy, kinds } from '../workloads/kinds';
import { aboutWorkload, type WorkloadRef } from '../workloads/workload';
import { timeOf } from './listing';
import { followOutlook, outlookOf } from './outlook';

const MAX_BLOCKERS = 10;

function nodeView(node: Node): NodeView {
  const { hostname, labels = {}, runtimes, capacity, usage, temperatureC, unfit } = node.telemetry;
  const { cpuMillis, memoryBytes, gpuMillis } = node.booked;
  const availability = availabilityOf(node);
  const { drain, absence } = node;
  const drainStatus = drain && (drain.done ? 'drained' : 'draining');
  return {
    id: node.id,
    status: availability === 'cordoned' ? (drainStatus ?? availability) : availability,
    cordoned: node.cordoned || undefined,
    drain: drain && { deadline: formatTime(drain.deadlineMs), done: drain.done },
    silentSince: timeOf(absence?.sinceMs),
    lostRuns: absence?.lostRuns,
    hostname,
    address: node.telemetry.address,
    labels,
    runtimes,
    features: node.telemetry.features,
    capacity,
    usage: absence ? undefined : usage,
    temperatureC: absence ? undefined : temperatureC,
    booked: { cpuMillis, memoryBytes, gpus: Array.from(gpuMillis, ([id, millis]) => ({ id, millis })) },
    runs: node.runs.size,
    overrides: node.overrides.map(({ override, workload, untilMs }) => ({
      override,
      workload,
      until: timeOf(untilMs),
    })),
    blockedBy: drainStatus === 'draining' ? [...node.runs, ...node.strays].slice(0, MAX_BLOCKERS) : undefined,
    reason: node.ahead ? aheadReason(node.id) : unfit === undefined ? undefined : { code: 'unfit', message: unfit },
  };
}

/** The part of a run's item that its outcome alone gives. */
function reportedIn(outcome: Outcome, timeMs: number): Partial<RunView> {
  const { startedAtMs, finishedAtMs } = runTimes({ data: outcome, timeMs });
  return {
    startedAt: formatTime(startedAtMs),
    finishedAt: formatTime(finishedAtMs),
    exitCode: outcome.exitCode,
    signal: outcome.signal,
    message: outcome.message,
    droppedFiles: outcome.droppedFiles,
    outputFiles: outcome.outputFiles,
    memoryPeakBytes: outcome.memoryPeakBytes,
    memoryPeakUncertain: outcome.memoryPeakUncertain,
    oom: outcome.oom,
    cpu: outcome.cpu,
  };
}

/** For a run that Berth did not assign. */
function outcomeView(node: string, outcome: Outcome, timeMs: number): RunView {
  const { runId: id, result: status, workload, profile, limits } = outcome;
  return { id, status, node, workload, family: familyOf(outcome), profile, limits, ...reportedIn(outcome, timeMs) };
}

function runView(run: Run, timeMs: number): RunView {
  const { id, node, workload, job, index, attempt, revision, profile, limits, booked, port, position, outcome } = run;
  const openStatus = run.stop ? 'stopping' : run.startedAtMs === undefined ? 'assigned' : 'running';
  return {
    id,
    status: run.phase === 'open' ? openStatus : resultOf(run),
    node,
    workload,
    team: run.team,
    owner: run.owner,
    // Neither a team's name nor a family's has a slash.
    family: run.family.slice(run.family.indexOf('/') + 1),
    job,
    index,
    attempt,
    revision,
    profile,
    // The outcome of a run that grew may be logged before its agent confirms the resize.
    limits: (run.grewFromBytes !== undefined && outcome?.limits) || limits,
    gpus: booked.gpus?.slice(),
    grewFromBytes: run.grewFromBytes,
    port,
    position,
    extra: run.extra,
    restarts: run.restarts,
    assignedAt: formatTime(run.assignedAtMs),
    reason: run.lost?.reason ?? run.stop?.reason,
    // Last, since V8 adds each field that follows a spread by its slowest path.
    ...(outcome
      ? reportedIn(outcome, timeMs)
      : { startedAt: timeOf(run.startedAtMs), finishedAt: timeOf(run.lost?.atMs) }),
  };
}

function touchNode(state: State, id: string, touched: Touched[]): void {
  const node = state.nodes.get(id);
  if (node) touched.push({ model: 'nodes', key: id, view: () => nodeView(node), expiresAtMs: node.forgetAtMs });
}

function touchWorkload(state: State, ref: WorkloadRef, touched: Touched[]): void {
  kindNamedBy(ref).touch(state, ref, touched, outlookOf);
}

function touchRun(state: State, node: string, runId: string, event: LogEvent, touched: Touched[]): void {
  const { timeMs } = event;
  const run = runOn(state, node, runId);
  const key = runKey(node, runId);
  const expiresAtMs = run?.phase === 'open' ? undefined : timeMs + LISTED_MS;
  if (run) {
    touched.push({ model: 'runs', key, view: () => runView(run, timeMs), expiresAtMs });
    touchWorkload(state, run, touched);
  } else if (event.type === 'berth.run.finished') {
    const outcome = event.data;
    touched.push({ model: 'runs', key, view: () => outcomeView(node, outcome, timeMs), expiresAtMs });
  }
}

/** The items that an event itself names. */
function touchNamed(state: State, event: LogEvent, touched: Touched[]): void {
  const { type, data } = event;
  const node = isReport(event) ? event.node : 'node' in data ? data.node : undefined;
  if (node !== undefined) {
    touchNode(state, node, touched);
    if ('runId' in data) touchRun(state, node, data.runId, event, touched);
    if (type === 'berth.node.deleted' && !state.nodes.has(node))
      touched.push({ model: 'nodes', key: node, view: () => undefined });
    return;
  }
  if (type === 'berth.log.identified') for (const id of state.nodes.keys()) touchNode(state, id, touched);
  if (type === 'berth.workload.waiting' || type === 'berth.workload.dequeued') touchWorkload(state, data, touched);
  touchSchedule(state, event, touched);
  touchSecret(state, event, touched);
  for (const kind of kinds) {
    const ref = kind.changedBy(event);
    if (ref) touchWorkload(state, ref, touched);
  }
}

/** The items that an event changed, and now and then the work at the front of the queue. */
export const projectPlacement: Projection<State> = (state, event) => {
  const touched: Touched[] = [];
  touchNamed(state, event, touched);
  touchTeams(state, touched);
  for (const job of state.affectedJobs) touchWorkload(state, { workload: '', job }, touched);
  touchHistory(state, event, touched);
  for (const kind of kinds) kind.touchChanged?.(state, touched);
  for (const workload of followOutlook(state, event)) touchWorkload(state, aboutWorkload(workload), touched);
  return touched;
};
