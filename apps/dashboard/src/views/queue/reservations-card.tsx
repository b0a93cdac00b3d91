import { formatDuration, type ReservationView } from '@berth/contracts';
import type { CSSProperties, ReactNode } from 'react';
import { Badge } from '../../parts/badge';
import { Card, Empty } from '../../parts/card';
import { figure } from '../../parts/figures';
import { NodeLink, WorkloadLink } from '../../parts/links';
import { Table, type Column } from '../../parts/table';
import { teamColumn } from '../../parts/team';
import { localTime, TimeAxis, useNow } from '../../parts/time';

interface Span extends Omit<ReservationView, 'status'> {
  status: ReservationView['status'] | 'overtaken';
  fromMs: number;
  /** Its end, or now. */
  untilMs: number;
  /** When a standing one is expected to end, or else `untilMs`. */
  aheadMs: number;
}

/** Work that is no longer first in line logs nothing, so only a later reservation of its nodes shows that. */
function isOvertaken({ status, nodes, nodeCount, reason }: ReservationView, later: ReservationView[]): boolean {
  const isTaken = (node: string): boolean =>
    later.some(
      (other) => other.status === 'standing' && other.reason.code !== 'preempting' && other.nodes.includes(node),
    );
  return status === 'standing' && reason.code !== 'preempting' && nodeCount === nodes.length && nodes.every(isTaken);
}

function spanOf(reservation: ReservationView, later: ReservationView[], nowMs: number): Span {
  const { reservedAt, endedAt, expectedAt } = reservation;
  const status = isOvertaken(reservation, later) ? 'overtaken' : reservation.status;
  const fromMs = Date.parse(reservedAt);
  const untilMs = Math.max(fromMs, endedAt === undefined ? nowMs : Date.parse(endedAt));
  const aheadMs =
    status === 'standing' && expectedAt !== undefined ? Math.max(untilMs, Date.parse(expectedAt)) : untilMs;
  return { ...reservation, status, fromMs, untilMs, aheadMs };
}

function extentOf(page: readonly Span[]): [fromMs: number, toMs: number] {
  return [Math.min(...page.map(({ fromMs }) => fromMs)), Math.max(...page.map(({ aheadMs }) => aheadMs))];
}

function Track({ span, page }: { span: Span; page: readonly Span[] }): ReactNode {
  const { fromMs, untilMs, aheadMs, endedAt, status, reason } = span;
  const [firstMs, lastMs] = extentOf(page);
  const percent = (durationMs: number): string => `${(99 * durationMs) / (lastMs - firstMs || 1)}%`;
  const place = (leftMs: number, rightMs: number): CSSProperties => ({
    left: percent(leftMs - firstMs),
    width: percent(rightMs - leftMs),
  });
  const label = `From ${localTime(fromMs)}${endedAt ? ` to ${localTime(untilMs)}` : ''}. ${reason.message}`;
  return (
    <span
      className={`track ruled ${status === 'standing' ? 'busy' : 'plain'}`}
      role="img"
      aria-label={label}
      title={label}
    >
      {aheadMs > untilMs && <span className="span copy" style={place(fromMs, aheadMs)} />}
      <span className="span" style={place(fromMs, untilMs)} />
    </span>
  );
}

function Nodes({ span: { nodes, nodeCount } }: { span: Span }): ReactNode {
  const [first] = nodes;
  return (
    <span className="row">
      {first !== undefined && <NodeLink id={first} />}
      {nodeCount > 1 && <span className="muted">and {figure(nodeCount - 1)} more</span>}
    </span>
  );
}

function outlookOf({ fromMs, untilMs, aheadMs, endedAt, expectedAt, status, reason }: Span): string {
  if (status === 'overtaken') return 'Other work reserved it since';
  if (endedAt) return `Kept for ${formatDuration(untilMs - fromMs)}`;
  if (reason.code === 'preempting') return 'When its victims stop';
  if (expectedAt === undefined) return 'No end can be expected';
  return `${aheadMs > untilMs ? 'Expected' : 'Was expected'} ${localTime(expectedAt)}`;
}

const columns: Column<Span>[] = [
  { name: 'For', cell: ({ workload, job }) => <WorkloadLink name={workload} job={job} /> },
  { name: 'Status', cell: ({ status }) => <Badge status={status} tone={status === 'standing' ? 'busy' : 'plain'} /> },
  teamColumn,
  { name: 'On', cell: (span) => <Nodes span={span} /> },
  {
    name: 'Timeline',
    kind: 'drawing',
    head: (page) => <TimeAxis extent={extentOf(page)} />,
    cell: (span, page) => <Track span={span} page={page} />,
  },
  { name: 'Room', cell: outlookOf },
];

export function ReservationsCard({
  reservations,
  clipped,
}: {
  reservations: ReservationView[];
  clipped: boolean;
}): ReactNode {
  const nowMs = useNow();
  if (reservations.length === 0) {
    return (
      <Card title="Reservations">
        <Empty title="No room has been reserved">The first job in line that does not fit has nodes kept for it.</Empty>
      </Card>
    );
  }
  const aside = (
    <span className="row">
      <span className="key" aria-hidden>
        <i className="span" /> kept <i className="copy" /> until room is expected
      </span>
      {clipped && <span className="muted">The latest {reservations.length}</span>}
    </span>
  );
  const spans = reservations.map((each, index) => spanOf(each, reservations.slice(0, index), nowMs));
  return (
    <Card title="Reservations" aside={aside}>
      <Table label="Reservations" columns={columns} rows={spans} keyOf={({ id }) => id} pageRows={8} />
    </Card>
  );
}
