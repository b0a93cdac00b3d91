import { formatDuration, type RunView } from '@berth/contracts';
import type { CSSProperties, ReactNode } from 'react';
import { Link } from 'react-router';
import { Badge, toneOf } from '../../parts/badge';
import type { Choices } from '../../parts/choices';
import { addresses, NodeLink } from '../../parts/links';
import { keyOfRun } from '../../parts/runs-table';
import { Table, type Column } from '../../parts/table';
import { localTime, TimeAxis, useNow } from '../../parts/time';

interface Span {
  run: RunView;
  assignedMs: number;
  startedMs: number;
  endMs: number;
}

function spanOf(run: RunView, nowMs: number): Span {
  const endMs = run.finishedAt === undefined ? nowMs : Date.parse(run.finishedAt);
  // The times come from three clocks: the log's, the node's and the browser's.
  const startedMs = Math.min(endMs, run.startedAt === undefined ? endMs : Date.parse(run.startedAt));
  const assignedMs = Math.min(startedMs, run.assignedAt === undefined ? startedMs : Date.parse(run.assignedAt));
  return { run, assignedMs, startedMs, endMs };
}

function RunName({ run: { id, job, index, attempt = 1, extra } }: { run: RunView }): ReactNode {
  if (index === undefined) return id;
  // A replica's later run may as well be of a roll as of a restart.
  const again = job === undefined ? `run ${attempt}` : `retry ${attempt - 1}`;
  const role = extra ? 'copy' : attempt > 1 ? again : undefined;
  return (
    <>
      {job === undefined ? 'Replica' : 'Task'} {index} {role && <span className="tag">{role}</span>}
    </>
  );
}

/** Each page has a scale of its own, or a week of short runs would be specks. */
function extentOf(page: readonly Span[]): [fromMs: number, toMs: number] {
  return [Math.min(...page.map(({ assignedMs }) => assignedMs)), Math.max(...page.map(({ endMs }) => endMs))];
}

function Track({
  span: { run, assignedMs, startedMs, endMs },
  page,
}: {
  span: Span;
  page: readonly Span[];
}): ReactNode {
  const [fromMs, toMs] = extentOf(page);
  const percent = (durationMs: number): string => `${(100 * durationMs) / (toMs - fromMs || 1)}%`;
  const place = (leftMs: number, rightMs: number): CSSProperties => ({
    left: percent(leftMs - fromMs),
    width: percent(rightMs - leftMs),
  });
  const label = run.startedAt ? `From ${localTime(startedMs)} to ${localTime(endMs)}` : 'Not started';
  return (
    <span className={`track ${toneOf(run.status)}`} role="img" aria-label={label} title={label}>
      <span className="lead" style={place(assignedMs, startedMs)} />
      {run.startedAt && <span className={run.extra ? 'span copy' : 'span'} style={place(startedMs, endMs)} />}
    </span>
  );
}

export function TimelineKey(): ReactNode {
  return (
    <span className="key" aria-hidden>
      <i className="lead" /> starting <i className="span" /> run <i className="copy" /> copy
    </span>
  );
}

interface TimelineProps {
  runs: RunView[];
  chosen: RunView | undefined;
  /** The submission whose runs these are, or `ALL_RUNS`. A service's have none. */
  scope?: string;
  /** What the address keeps when a run is chosen. */
  place?: Choices;
  pageRows?: number;
}

export function Timeline({ runs, chosen, scope, place, pageRows = 12 }: TimelineProps): ReactNode {
  const nowMs = useNow();
  const spans = runs.map((run) => spanOf(run, nowMs));
  const revision: Column<Span> = { name: 'Revision', kind: 'figure', cell: ({ run }) => run.revision };

  const columns: Column<Span>[] = [
    {
      name: 'Run',
      cell: ({ run }) => (
        <Link
          to={addresses.workload(run.workload, { job: scope, ...place, run: run.id, node: run.node })}
          replace
          title={run.id}
        >
          <RunName run={run} />
        </Link>
      ),
    },
    ...(scope === undefined ? [revision] : []),
    { name: 'Node', cell: ({ run }) => <NodeLink id={run.node} /> },
    { name: 'Status', cell: ({ run }) => <Badge status={run.status} /> },
    {
      name: 'Timeline',
      kind: 'drawing',
      head: (page) => <TimeAxis extent={extentOf(page)} />,
      cell: (span, page) => <Track span={span} page={page} />,
    },
    {
      name: 'Took',
      kind: 'figure',
      cell: ({ run, startedMs, endMs }) => run.startedAt && formatDuration(endMs - startedMs),
    },
  ];
  return (
    <Table
      label="Timeline"
      columns={columns}
      rows={spans}
      keyOf={({ run }) => keyOfRun(run)}
      chosen={chosen && keyOfRun(chosen)}
      pageRows={pageRows}
      arrangement={scope}
    />
  );
}
