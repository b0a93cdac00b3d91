import {
  DAY_MS,
  formatTime,
  isReport,
  runKey,
  runTimes,
  type JobView,
  type LogEvent,
  type NodeView,
  type Outcome,
  type RunView,
  type ServiceView,
} from '@berth/contracts';
import type { Projection, Touched } from '@berth/decider';
import { resultOf } from './ending';
import { availabilityOf } from './indexing';
import { aheadReason } from './restore';
import { runOn } from './runs';
import { serviceOf } from './services';
import { runsOf, workloadKey, type Job, type Node, type Run, type Service, type State } from './state';

/** How long the lists show finished work. The log keeps it for ever. */
const LISTED_MS = 7 * DAY_MS;
const MAX_BLOCKERS = 10;

function timeOf(timeMs: number | undefined): string | undefined {
  return timeMs === undefined ? undefined : formatTime(timeMs);
}

function nodeView(node: Node): NodeView {
  const { hostname, labels = {}, runtimes, capacity, usage, temperatureC } = node.telemetry;
  const { cpuMillis, memoryBytes, gpuMillis } = node.booked;
  const availability = availabilityOf(node);
  const drainStatus = node.drain && (node.drain.done ? 'drained' : 'draining');
  return {
    id: node.id,
    status: availability === 'cordoned' ? (drainStatus ?? availability) : availability,
    hostname,
    labels,
    runtimes,
    capacity,
    usage,
    temperatureC,
    booked: { cpuMillis, memoryBytes, gpus: Array.from(gpuMillis, ([id, millis]) => ({ id, millis })) },
    runs: node.runs.size,
    overrides: node.overrides.map(({ override, workload, untilMs }) => ({
      override,
      workload,
      until: timeOf(untilMs),
    })),
    blockedBy: drainStatus === 'draining' ? [...node.runs, ...node.strays].slice(0, MAX_BLOCKERS) : undefined,
    reason: node.ahead && aheadReason(node.id),
  };
}

function serviceStatus(service: Service, active: readonly Run[], running: number): ServiceView['status'] {
  if (service.deleted) return 'deleting';
  if (service.roll?.halted) return 'halted';
  if (active.some((run) => run.revision !== service.revision)) return 'rolling';
  if (service.waiting) return 'waiting';
  if (running >= service.spec.replicas) return 'running';
  return [...service.replicas.values()].some(({ notBeforeMs }) => notBeforeMs > 0) ? 'restarting' : 'starting';
}

function serviceView(state: State, service: Service): ServiceView {
  const active = runsOf(state, service.runs).filter((run) => !run.stop);
  const running = active.filter((run) => run.startedAtMs !== undefined).length;
  const { name: id, revision, priority, spec } = service;
  const status = serviceStatus(service, active, running);
  const reason = service.roll?.halted ?? service.waiting?.reason;
  return { id, status, replicas: spec.replicas, running, revision, priority, template: spec.template, reason };
}

function jobView(job: Job): JobView {
  const { id, name, succeeded, failed, priority, ended, waiting } = job;
  const { size } = job.spec.template;
  return {
    id,
    name,
    status: ended?.result ?? (job.runs.size > 0 ? 'running' : waiting ? 'waiting' : 'pending'),
    tasks: job.spec.tasks,
    running: ended ? 0 : job.runs.size,
    succeeded,
    failed,
    priority,
    profile: 'profile' in size ? size.profile : undefined,
    copies: job.copies && { started: job.copies.started, won: job.copies.won, runTimeMs: job.copies.runTimeMs },
    submittedAt: formatTime(job.submittedAtMs),
    finishedAt: timeOf(ended?.atMs),
    reason: ended?.reason ?? waiting?.reason,
  };
}

function outcomeView(node: string, outcome: Outcome, timeMs: number): RunView {
  const {
    runId: id,
    result: status,
    workload,
    profile,
    limits,
    exitCode,
    message,
    memoryPeakBytes,
    oom,
    cpu,
  } = outcome;
  const { startedAtMs, finishedAtMs } = runTimes({ data: outcome, timeMs });
  const times = { startedAt: formatTime(startedAtMs), finishedAt: formatTime(finishedAtMs) };
  return { id, status, node, workload, profile, limits, exitCode, message, memoryPeakBytes, oom, cpu, ...times };
}

function runView(run: Run, timeMs: number): RunView {
  const { id, node, workload, job, index, attempt, revision, profile, limits, gpus, port, position, outcome } = run;
  const openStatus = run.stop ? 'stopping' : run.startedAtMs === undefined ? 'assigned' : 'running';
  return {
    startedAt: timeOf(run.startedAtMs),
    finishedAt: timeOf(run.lost?.atMs),
    ...(outcome && outcomeView(node, outcome, timeMs)),
    id,
    status: run.phase === 'open' ? openStatus : resultOf(run),
    node,
    workload,
    job,
    index,
    attempt,
    revision,
    profile,
    limits,
    gpus,
    port,
    position,
    extra: run.extra,
    assignedAt: formatTime(run.assignedAtMs),
    reason: run.lost?.reason ?? run.stop?.reason,
  };
}

function touchNode(state: State, id: string): Touched[] {
  const node = state.nodes.get(id);
  return node ? [{ model: 'nodes', key: id, view: () => nodeView(node), expiresAtMs: node.forgetAtMs }] : [];
}

function touchWorkload(state: State, about: { workload: string; job?: string }): Touched[] {
  if (about.job === undefined) {
    const view = (): ServiceView | undefined => {
      const service = serviceOf(state, about.workload);
      return service && serviceView(state, service);
    };
    return [{ model: 'services', key: about.workload, view }];
  }
  const job = state.workloads.get(workloadKey(about));
  if (job?.kind !== 'job') return [];
  return [
    { model: 'jobs', key: job.id, view: () => jobView(job), expiresAtMs: job.ended && job.ended.atMs + LISTED_MS },
  ];
}

function touchRun(state: State, node: string, runId: string, event: LogEvent): Touched[] {
  const { timeMs } = event;
  const run = runOn(state, node, runId);
  const item = { model: 'runs', key: runKey(node, runId), expiresAtMs: timeMs + LISTED_MS } as const;
  if (!run)
    return event.type === 'berth.run.finished' ? [{ ...item, view: () => outcomeView(node, event.data, timeMs) }] : [];
  const expiresAtMs = run.phase === 'open' ? undefined : item.expiresAtMs;
  return [{ ...item, expiresAtMs, view: () => runView(run, timeMs) }, ...touchWorkload(state, run)];
}

/** The nodes, services, jobs and runs that an event changed. */
export const projectPlacement: Projection<State> = (state, event) => {
  switch (event.type) {
    case 'berth.log.identified':
      return [...state.nodes.keys()].flatMap((id) => touchNode(state, id));
    case 'berth.service.applied':
    case 'berth.service.deleted':
      return touchWorkload(state, { workload: event.data.name });
    case 'berth.job.submitted':
      return touchWorkload(state, { workload: event.data.name, job: event.data.id });
    case 'berth.job.sized':
    case 'berth.job.finished':
    case 'berth.service.halted':
    case 'berth.service.removed':
    case 'berth.workload.waiting':
    case 'berth.workload.dequeued':
      return touchWorkload(state, event.data);
    default: {
      const { data } = event;
      const node = isReport(event) ? event.node : 'node' in data ? data.node : undefined;
      if (node === undefined) return [];
      return [...touchNode(state, node), ...('runId' in data ? touchRun(state, node, data.runId, event) : [])];
    }
  }
};
