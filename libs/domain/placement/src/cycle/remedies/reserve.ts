import { formatDuration } from '@berth/contracts';
import { reasonToRecord } from '../../backfill/turns';
import type { Seniority } from '../../queue/seniority';
import { openRunsOn } from '../../runs/run';
import { withoutRuns, type Candidate } from '../../search/candidate';
import { refuseNode } from '../../search/filters';
import type { FleetView } from '../../search/fleet';
import { nodesLargeEnough, isAttainable } from '../../search/large-enough';
import type { Request } from '../../search/request';
import { headroomScore } from '../../search/scores';
import type { StateView } from '../../state';
import { aboutWorkload } from '../../workloads/workload';
import type { Plan, PlanView } from '../plan';
import type { LeastAsk, Remedy, ShortTurn } from '../turn';

/**
 * Where the first in line has no reservation, since no end can be expected, the first of each class gets one after a long
 * wait. It keeps junior work off the node that is nearest to having room.
 */
export const reserve: Remedy = {
  apply: reserveNode,
  mightHelp: mightReserve,
};

function reserveNode({ workload, progressed, shortage: { reason, request, starts } }: ShortTurn, plan: Plan): boolean {
  const { state, nowMs } = plan;
  const { key, waiting } = workload;
  if (progressed || !waiting || !request || starts > 1 || reason.reservable !== true) return false;
  const waitedMs = nowMs - waiting.sinceMs;
  const isFirst = state.queue.classes.get(waiting.classKey)?.[0]?.key === key;
  if ((!isFirst && waiting.reserved === undefined) || waitedMs < state.policy.placement.reserveAfterMs) return false;

  // As the state has it, since the runs that this pass has booked there are not yet known to be leaving.
  const reserved = waiting.reserved === undefined ? undefined : state.fleet.candidates.get(waiting.reserved);
  const held = reserved?.reservedFor?.key === key ? reserved : undefined;
  if (held ? fitsInTime(state, held, request) : plan.reservations.covers(request)) return false;

  // A reservation belongs to a wait, so the log has the wait's new reason first.
  plan.wait(workload, reasonToRecord(plan, workload, reason));
  const node = nodeToReserve(plan, request);
  if (node) {
    plan.hold({ type: 'reservation', node: node.id, owner: request.seniority });
    const message = `It has waited ${formatDuration(waitedMs)}, so the room that frees up on ${node.id} is kept for it.`;
    const why = { code: 'waitedLong', message, waitedMs } as const;
    plan.add({ type: 'berth.workload.reserved', data: { ...aboutWorkload(workload), node: node.id, reason: why } });
  } else if (held) {
    // A wait that is not `reservable` holds no node.
    const message = `${reason.message} ${held.id} is no longer kept for it, since waiting would not make room there.`;
    const why = { ...reason, message, reservable: false };
    plan.add({ type: 'berth.workload.waiting', data: { ...aboutWorkload(workload), reason: why } });
  }
  return node !== undefined;
}

/** Those that already have a node do not count. Each is woken when that node changes. */
function mightReserve(
  { request, unreserved }: LeastAsk,
  { fleet, state, nowMs, reservations }: PlanView,
): Seniority | undefined {
  if (!unreserved || nowMs - unreserved.sinceMs < state.policy.placement.reserveAfterMs) return undefined;
  if (reservations.covers(request)) return undefined;
  const least = { ...request, seniority: unreserved.senior };
  const isOpen = openTo(fleet, least);
  for (const node of nodesLargeEnough(fleet, least, 'ready')) {
    if (isOpen(node) && isAttainable(node, least) && fitsInTime(state, node, least)) return least.seniority;
  }
  return undefined;
}

/**
 * A node that junior work has reserved can be taken over, and that work then has to find another. A team that has a node
 * takes none from other teams: the run that it gets there moves it back in line, and it would lose the others again.
 */
function openTo(fleet: FleetView, { seniority, byTurn }: Request): (node: Candidate) => boolean {
  let teamHasOne: boolean | undefined;
  return ({ reservedFor }) => {
    if (!reservedFor) return true;
    if (byTurn(seniority, reservedFor) > 0) return false;
    return reservedFor.team === seniority.team || !(teamHasOne ??= hasNode(fleet, seniority));
  };
}

/** Whether other work of the team has a node reserved. */
function hasNode(fleet: FleetView, { team, key }: Seniority): boolean {
  for (const id of fleet.ids()) {
    const holder = fleet.get(id)?.reservedFor;
    if (holder?.team === team && holder.key !== key) return true;
  }
  return false;
}

function nodeToReserve({ fleet, state }: PlanView, request: Request): Candidate | undefined {
  let best: Candidate | undefined;
  const isOpen = openTo(fleet, request);
  for (const node of nodesLargeEnough(fleet, request, 'ready')) {
    if (!isOpen(node) || !isAttainable(node, request)) continue;
    if (best && !isBetter(node, best, request)) continue;
    if (fitsInTime(state, node, request)) best = node;
  }
  return best;
}

/** Of other teams' reservations it takes the last in line, or each holder that lost its node would take the next one's. */
function isBetter(node: Candidate, best: Candidate, { seniority, byTurn }: Request): boolean {
  const rivalOn = ({ reservedFor }: Candidate): Seniority | undefined =>
    reservedFor?.team === seniority.team ? undefined : reservedFor;
  const [rival, bestRival] = [rivalOn(node), rivalOn(best)];
  if (rival && bestRival) return byTurn(rival, bestRival) > 0;
  return rival === bestRival ? headroomScore(node) > headroomScore(best) : !rival;
}

/** Whether the node would pass every filter once all but its lasting runs had ended. */
export function fitsInTime(state: StateView, node: Candidate, request: Request): boolean {
  const leaving = openRunsOn(state, node.id).filter((run) => !run.lasting || run.stop);
  const emptied = withoutRuns(node, leaving);
  return !refuseNode(emptied, { ...request, reservations: undefined });
}
