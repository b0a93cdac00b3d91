import { runtimesOf, type LogEvent } from '@berth/contracts';
import { dropFromAgenda } from '@berth/decider';
import { remindWorkload } from './attention';
import { reindex } from './indexing';
import { canonicalJson } from './same-json';
import { bySeniority, seniorityOf } from './seniority';
import { workloadKey, type Moment, type Seniority, type State, type Workload } from './state';

const RESERVE = 'reserve';

/** Jobs that were sized one by one share a line when they are within a fifth of each other, so that lines stay few. */
function sizeClassOf(workload: Workload): number | undefined {
  const answer = workload.kind === 'job' ? workload.sizing?.answer : undefined;
  return answer && Math.ceil(4 * Math.log2(answer.memoryBytes));
}

/** Workloads that ask the same of a node share a line: if its first does not fit, the rest need no look. */
function lineOf(workload: Workload): string {
  // A roll may make its own room, so it cannot be judged by another's.
  if (workload.kind === 'service' && workload.roll) return workload.key;
  const { launch, size, gpu, nodeLabels } = workload.spec.template;
  return canonicalJson([size, gpu, nodeLabels, runtimesOf(launch), launch.port, sizeClassOf(workload)]);
}

/** Where `member` stands, or would stand, in a line. */
function placeIn(line: readonly Seniority[], member: Seniority): number {
  let [low, high] = [0, line.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (bySeniority(line[middle] ?? member, member) < 0) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Has a waiting workload looked at when it may reserve a node. */
export function watchWait(state: State, { key, waiting }: Workload, moment: Moment): void {
  if (!waiting || isHopeless(waiting)) return;
  remindWorkload(state, key, RESERVE, waiting.sinceMs + state.policy.placement.reserveAfterMs, moment);
}

function isHopeless(waiting: Workload['waiting']): boolean {
  return waiting?.reason.code === 'neverFits';
}

/** A line's prospects are those of its first. */
function reviewLine(state: State, name: string): void {
  const first = state.workloads.get(state.queue.get(name)?.[0]?.key ?? '');
  if (first && !isHopeless(first.waiting)) state.hopefulLines.add(name);
  else state.hopefulLines.delete(name);
}

function release(state: State, { key, waiting }: Workload, moment: Moment): void {
  const node = waiting?.reserved === undefined ? undefined : state.nodes.get(waiting.reserved);
  if (waiting) waiting.reserved = undefined;
  if (node?.reservedFor?.key !== key) return;
  node.reservedFor = undefined;
  reindex(state, node, moment);
}

export function evolveWaiting(state: State, event: LogEvent<'berth.workload.waiting'>): void {
  const workload = state.workloads.get(workloadKey(event.data));
  const { reason } = event.data;
  if (!workload) return;
  const [isNew, wasHopeless] = [!workload.waiting, isHopeless(workload.waiting)];
  if (workload.waiting) {
    workload.waiting.reason = reason;
    // What it reserved the node for may no longer be what it lacks.
    if (reason.reservable !== true) release(state, workload, event);
  } else {
    workload.waiting = { reason, line: lineOf(workload), sinceMs: event.timeMs };
    const line = state.queue.get(workload.waiting.line) ?? [];
    line.splice(placeIn(line, workload), 0, seniorityOf(workload));
    state.queue.set(workload.waiting.line, line);
    // A full batch settles nothing, so each batch of a large apply would look again at all who joined before it.
    const { changed } = state.agendas.workloads;
    if (changed.get(workload.key) === workload.position) changed.delete(workload.key);
  }
  if (isNew || wasHopeless) watchWait(state, workload, event);
  reviewLine(state, workload.waiting.line);
}

export function evolveReserved(state: State, event: LogEvent<'berth.workload.reserved'>): void {
  const workload = state.workloads.get(workloadKey(event.data));
  const node = state.nodes.get(event.data.node);
  if (!workload?.waiting || !node) return;
  release(state, workload, event);
  workload.waiting.reserved = node.id;
  node.reservedFor = seniorityOf(workload);
  reindex(state, node, event);
}

export function evolveDequeued(state: State, event: LogEvent<'berth.workload.dequeued'>): void {
  const workload = state.workloads.get(workloadKey(event.data));
  if (workload) leaveQueue(state, workload, event);
}

/** Work that gets a run is not starving, so its reservation ends and its wait begins again. */
export function noteProgress(state: State, workload: Workload, moment: Moment): void {
  release(state, workload, moment);
  if (workload.waiting) workload.waiting.sinceMs = moment.timeMs;
  watchWait(state, workload, moment);
}

export function leaveQueue(state: State, workload: Workload, moment: Moment): void {
  if (!workload.waiting) return;
  release(state, workload, moment);
  const line = state.queue.get(workload.waiting.line) ?? [];
  line.splice(placeIn(line, workload), 1);
  if (line.length === 0) state.queue.delete(workload.waiting.line);
  reviewLine(state, workload.waiting.line);
  workload.waiting = undefined;
  dropFromAgenda(state.agendas.workloads, `${workload.key} ${RESERVE}`);
}
