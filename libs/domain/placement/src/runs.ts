import { DAY_MS, joinGroup, leaveGroup, type LogEvent, type Resources } from '@berth/contracts';
import { dropFromAgenda, noteChange, setTimer } from '@berth/decider';
import { noteWorkload } from './attention';
import { watchDeadline } from './deadlines';
import { reindex } from './indexing';
import { jobRunEnded, jobRunOpened, jobRunReinstated, jobRunSucceededLate } from './jobs';
import { noteProgress } from './queue';
import type { Booking } from './search/candidate';
import { serviceRunEnded, serviceRunOpened, serviceRunStarted } from './services';
import { workloadKey, workloadOf, type Moment, type Node, type Run, type State } from './state';

/** The read models keep finished work for people; the decider has no more use for it. */
const LINGER_MS = 1000;
/** How long a run that never started may still report. */
const ABANDONED_MS = DAY_MS;

export function aboutRun({ id, node, workload }: Run): { runId: string; node: string; workload: string } {
  return { runId: id, node, workload };
}

export function bookingOf({ booked, gpus, fixedPort }: Run): Booking {
  return { ...booked, gpus, port: fixedPort };
}

/** A node's report or a decision counts only for a run of that very node. */
export function runOn(state: State, node: string, runId: string): Run | undefined {
  const run = state.runs.get(runId);
  return run?.node === node ? run : undefined;
}

function toggle<Item>(set: Set<Item>, item: Item, present: boolean): void {
  if (present) set.add(item);
  else set.delete(item);
}

function charge(node: Node, { booked, job }: Run, sign: 1 | -1): void {
  for (const total of job === undefined ? [node.booked, node.lasting] : [node.booked]) {
    total.cpuMillis += sign * booked.cpuMillis;
    total.memoryBytes += sign * booked.memoryBytes;
  }
}

/** Books a run on its node, its profile and its workload, or with -1 frees it. */
function account(state: State, run: Run, sign: 1 | -1, moment: Moment): void {
  const node = state.nodes.get(run.node);
  if (node) {
    const { booked } = node;
    charge(node, run, sign);
    for (const { id, millis } of run.gpus ?? []) {
      const bookedMillis = (booked.gpuMillis.get(id) ?? 0) + sign * millis;
      if (bookedMillis > 0) booked.gpuMillis.set(id, bookedMillis);
      else booked.gpuMillis.delete(id);
    }
    if (run.fixedPort !== undefined) {
      booked.ports =
        sign > 0 ? [...booked.ports, run.fixedPort] : booked.ports.filter((port) => port !== run.fixedPort);
    }
    toggle(node.runs, run.id, sign > 0);
    if (sign > 0 && node.reputation?.status === 'probation') node.trial = run.id;
    if (sign < 0 && node.trial === run.id) node.trial = undefined;
    if (node.drain || node.liveness === 'lost') noteChange(state.agendas.nodes, node.id, moment);
    if (node.drain && sign > 0) node.drain.done = false;
    reindex(state, node, moment, 'bookings');
  }
  if (run.profile !== undefined) (sign > 0 ? joinGroup : leaveGroup)(state.profileRuns, run.profile, run.id);
  const workload = workloadOf(state, run);
  if (workload) toggle(workload.runs, run.id, sign > 0);
  noteWorkload(state, workloadKey(run), moment);
}

function setStray(state: State, run: Run, stray: boolean, moment: Moment): void {
  const node = state.nodes.get(run.node);
  if (!node || node.strays.has(run.id) === stray) return;
  toggle(node.strays, run.id, stray);
  noteChange(state.agendas.nodes, node.id, moment);
  reindex(state, node, moment);
}

function close(state: State, run: Run, phase: 'lost' | 'finished', moment: Moment): void {
  run.phase = phase;
  account(state, run, -1, moment);
  dropFromAgenda(state.agendas.runs, run.id);
  const workload = workloadOf(state, run);
  if (workload?.kind === 'job') jobRunEnded(state, workload, run, moment);
  else if (workload) serviceRunEnded(state, workload, run, moment);
}

export function evolveAssigned(state: State, event: LogEvent<'berth.run.assigned'>): void {
  const { runId: id, node, workload: name, job, index, attempt, revision, profile, limits, gpus, port } = event.data;
  const run: Run = {
    id,
    node,
    workload: name,
    job,
    index,
    attempt,
    revision,
    profile,
    gpus,
    position: event.position,
    assignedAtMs: event.timeMs,
    phase: 'open',
    startByMs: event.timeMs + state.policy.liveness.startWithinMs,
    timeoutMs: event.data.timeoutMs,
    extra: event.data.extraFor === undefined ? undefined : true,
    limits,
    asked: limits,
    booked: limits,
    fixedPort: port === 'auto' ? undefined : port,
  };
  state.runSerial += 1;
  state.runs.set(id, run);
  state.unconfirmed.add(id);
  account(state, run, 1, event);
  watchDeadline(state, run, event);

  const workload = workloadOf(state, run);
  if (workload?.kind === 'job') jobRunOpened(workload, run);
  else if (workload) serviceRunOpened(state, workload, run);
  if (workload) noteProgress(state, workload, event);
}

export function evolveStarted(state: State, event: LogEvent<'berth.run.started'>): void {
  const run = runOn(state, event.node, event.data.runId);
  if (!run || run.phase === 'finished' || run.startedAtMs !== undefined) return;
  run.startedAtMs = event.timeMs;
  run.port = event.data.port;
  if (!run.stop) state.unconfirmed.delete(run.id);
  if (run.phase !== 'open') return;
  watchDeadline(state, run, event);
  const workload = workloadOf(state, run);
  if (workload?.kind === 'service') serviceRunStarted(state, workload, run, event);
}

/** The booking stays: only the outcome, or the loss of the node, shows that the run is gone. */
export function evolveUnassigned(state: State, event: LogEvent<'berth.run.unassigned'>): void {
  const run = state.runs.get(event.data.runId);
  if (!run || run.phase === 'finished' || run.stop) return;
  run.stop = { position: event.position, reason: event.data.reason };
  state.unconfirmed.add(run.id);
  noteWorkload(state, workloadKey(run), event);
}

export function evolveFinished(state: State, event: LogEvent<'berth.run.finished'>): void {
  const run = runOn(state, event.node, event.data.runId);
  if (!run || run.phase === 'finished') return;
  run.outcome = event.data;
  state.unconfirmed.delete(run.id);
  setTimer(state.expiries.runs, { key: run.id, atMs: event.timeMs + LINGER_MS });
  if (run.phase === 'open') {
    close(state, run, 'finished', event);
    return;
  }
  run.phase = 'finished';
  setStray(state, run, false, event);
  const workload = workloadOf(state, run);
  if (workload?.kind === 'job' && event.data.result === 'succeeded') jobRunSucceededLate(state, workload, run, event);
}

export function evolveLost(state: State, event: LogEvent<'berth.run.lost'>): void {
  const run = state.runs.get(event.data.runId);
  if (run?.phase !== 'open') return;
  run.lost = { atMs: event.timeMs, reason: event.data.reason };
  if (!run.stop) state.unconfirmed.delete(run.id);
  close(state, run, 'lost', event);
  if (run.lost.reason.code === 'nodeLost') setStray(state, run, true, event);
  else setTimer(state.expiries.runs, { key: run.id, atMs: event.timeMs + ABANDONED_MS });
}

export function evolveReinstated(state: State, event: LogEvent<'berth.run.reinstated'>): void {
  const run = state.runs.get(event.data.runId);
  if (run?.phase !== 'lost') return;
  run.phase = 'open';
  run.lost = undefined;
  run.startByMs = event.timeMs + state.policy.liveness.startWithinMs;
  if (run.startedAtMs === undefined) state.unconfirmed.add(run.id);
  account(state, run, 1, event);
  setStray(state, run, false, event);
  watchDeadline(state, run, event);
  const workload = workloadOf(state, run);
  if (workload?.kind === 'job') jobRunReinstated(workload, run);
  else if (workload) serviceRunStarted(state, workload, run, event);
}

/** Changes what an open run has booked. */
export function rebook(state: State, run: Run, booked: Resources, moment: Moment): void {
  const node = run.phase === 'open' ? state.nodes.get(run.node) : undefined;
  if (node) charge(node, run, -1);
  run.booked = booked;
  if (!node) return;
  charge(node, run, 1);
  reindex(state, node, moment);
}

export function forgetRun(state: State, id: string): void {
  state.runs.delete(id);
  state.unconfirmed.delete(id);
}
