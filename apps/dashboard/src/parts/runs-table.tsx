import { formatDuration, runKey, type RunView } from '@berth/contracts';
import type { ReactNode } from 'react';
import { Badge } from './badge';
import { roughBytes } from './figures';
import { NodeLink, RunLink, WorkloadLink } from './links';
import { Table, type Column } from './table';
import { Time } from './time';

export function keyOfRun({ node, id }: Pick<RunView, 'id' | 'node'>): string {
  return runKey(node, id);
}

export function durationOf({ startedAt, finishedAt }: Pick<RunView, 'startedAt' | 'finishedAt'>): string | undefined {
  return startedAt && finishedAt && formatDuration(Math.max(0, Date.parse(finishedAt) - Date.parse(startedAt)));
}

const columns: Column<RunView>[] = [
  { name: 'Run', cell: (run) => <RunLink run={run} /> },
  { name: 'Workload', cell: ({ workload }) => <WorkloadLink name={workload} /> },
  { name: 'Family', cell: ({ family }) => family },
  { name: 'Node', cell: ({ node }) => <NodeLink id={node} /> },
  { name: 'Status', cell: ({ status }) => <Badge status={status} /> },
  { name: 'Started', cell: ({ startedAt }) => <Time at={startedAt} /> },
  { name: 'Took', kind: 'figure', cell: durationOf },
  { name: 'Peak', kind: 'figure', cell: ({ memoryPeakBytes: peak }) => peak !== undefined && roughBytes(peak) },
  {
    name: 'Message',
    kind: 'prose',
    cell: (run) => <span className="clamped">{run.reason?.message ?? run.message}</span>,
  },
];

export function RunsTable({ runs, without }: { runs: RunView[]; without?: 'Node' }): ReactNode {
  const hasOwnFamily = runs.some(({ family, workload }) => (family ?? workload) !== workload);
  const shown = columns.filter(({ name }) => name !== without && (name !== 'Family' || hasOwnFamily));
  return <Table label="Runs" columns={shown} rows={runs} keyOf={keyOfRun} pageRows={10} />;
}
