import { formatDuration, formatTime, type ReasonOf } from '@berth/contracts';
import type { Plan } from '../cycle/plan';
import { describeNodes } from '../wording';
import { aboutWorkload } from '../workloads/workload';
import { promiseOf, waitedMsOf, type Head, type Reservation } from './reservation';

/** A reservation is recorded again when the time left has changed by this share. */
const TOLERANCE = 0.25;
const MAX_NAMED_NODES = 1000;

/** Ends the cycle: logs the reservations that are new, or have moved far. */
export function recordReservations(plan: Plan): void {
  const { reservations, nowMs } = plan;
  // These hear of theirs at once, although nothing may be competing for the room yet.
  const isEager = (head: Head): boolean => !head.workload.waiting || (head.starts > 1 && !promiseOf(head));
  for (const { head, reservation } of reservations.heads.some(isEager) ? reservations.all() : reservations.chosen) {
    if (!reservation || plan.full || !isNews(head, reservation, nowMs)) continue;
    const { atMs } = reservation;
    const nodes = [...reservation.nodes.keys()].sort().slice(0, MAX_NAMED_NODES);
    const reason = reasonFor(head, reservation, nowMs);
    const expectedAt = atMs < Infinity ? formatTime(atMs) : undefined;
    const data = { ...aboutWorkload(head.workload), node: nodes[0] ?? '', nodes, expectedAt, reason };
    plan.add({ type: 'berth.workload.reserved', data });
  }
}

function isNews(head: Head, { atMs }: Reservation, nowMs: number): boolean {
  const recordedMs = promiseOf(head)?.atMs;
  if (recordedMs === undefined) return true;
  return (
    Math.min(atMs, recordedMs) - nowMs < (1 - TOLERANCE) * (Math.max(atMs, recordedMs) - nowMs) && atMs !== recordedMs
  );
}

function reasonFor(
  head: Head,
  { atMs, nodes, strict }: Reservation,
  nowMs: number,
): ReasonOf<'berth.workload.reserved'> {
  const waitedMs = waitedMsOf(head, nowMs);
  const kept = `the room that frees up on ${describeNodes(nodes.keys())} is kept for it`;
  const figures = { waitedMs, nodes: nodes.size };
  if (!strict && atMs === Infinity)
    return { code: 'waitedLong', message: `It has waited ${formatDuration(waitedMs)}, so ${kept}.`, ...figures };

  const when =
    atMs < Infinity ? `Room is expected in ${formatDuration(atMs - nowMs)}` : 'Some of the work there has no timeout';
  if (!strict) return { code: 'firstInLine', message: `It is first in line, so ${kept}. ${when}.`, ...figures };
  const why = strict === 'slipped' ? 'Its room is later than expected' : 'It is overdue';
  return { code: strict, message: `${why}, so ${kept}, and only timeouts count. ${when}.`, ...figures };
}
