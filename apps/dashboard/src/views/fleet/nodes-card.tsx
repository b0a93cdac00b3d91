import type { NodeView, Resources } from '@berth/contracts';
import { memo, useMemo, type ReactNode } from 'react';
import { Badge } from '../../parts/badge';
import { Card, Empty } from '../../parts/card';
import { useChoices } from '../../parts/choices';
import { cpus, figure, formatScore, roughBytes } from '../../parts/figures';
import { NodeLink } from '../../parts/links';
import { Meter, MeterKey } from '../../parts/meter';
import { Table, type Column } from '../../parts/table';
import { totalUse } from '../../parts/use-tiles';

interface NodeColumn extends Column<NodeView> {
  /** What to sort by, with what is most worth a look lowest. Ties go by name. */
  rank: (node: NodeView) => number;
}

const URGENCY: NodeView['status'][] = [
  'lost',
  'ahead',
  'quarantined',
  'unfit',
  'suspect',
  'returning',
  'draining',
  'cordoned',
  'drained',
  'ready',
  'observing',
];
const byName = new Intl.Collator('en', { numeric: true });

function labelsOf({ labels }: NodeView): string[] {
  return Object.entries(labels).map(([key, value]) => `${key}=${value}`);
}

function resourceColumn(name: string, resource: keyof Resources, format: (amount: number) => string): NodeColumn {
  return {
    name,
    rank: ({ booked, capacity }) => -booked[resource] / (capacity[resource] || 1),
    cell: (node) => (
      <span className="gauge">
        <Meter {...totalUse([node], resource)} format={format} />
        <span aria-hidden>
          {format(node.booked[resource])} <span className="muted">/ {format(node.capacity[resource])}</span>
        </span>
      </span>
    ),
  };
}

function Reputation({ reputation }: Pick<NodeView, 'reputation'>): ReactNode {
  if (!reputation) return undefined;
  return <span className={reputation.score < 0 ? 'tinted bad' : undefined}>{formatScore(reputation.score)}</span>;
}

function Notes({ node }: { node: NodeView }): ReactNode {
  return (
    <span className="clamped muted">
      {node.reputation?.status === 'probation' && <Badge status="probation" />}{' '}
      {[...new Set(node.overrides.map(({ override }) => override))].map((override) => (
        <Badge key={override} status={override === 'force' ? 'forced' : 'avoided'} />
      ))}{' '}
      {labelsOf(node).join(', ')}
    </span>
  );
}

const columns: NodeColumn[] = [
  { name: 'Node', rank: () => 0, cell: ({ id }) => <NodeLink id={id} /> },
  { name: 'Status', rank: ({ status }) => URGENCY.indexOf(status), cell: ({ status }) => <Badge status={status} /> },
  resourceColumn('CPUs', 'cpuMillis', cpus),
  resourceColumn('Memory', 'memoryBytes', roughBytes),
  { name: 'Runs', kind: 'figure', rank: ({ runs }) => -runs, cell: ({ runs }) => figure(runs) },
  {
    name: 'Reputation',
    kind: 'figure',
    rank: ({ reputation }) => reputation?.score ?? 0,
    cell: ({ reputation }) => <Reputation reputation={reputation} />,
  },
];
const notesColumn: Column<NodeView> = { name: 'Labels', kind: 'prose', cell: (node) => <Notes node={node} /> };

export const NodesCard = memo(function NodesCard({ nodes }: { nodes: NodeView[] }): ReactNode {
  const [{ find = '', status = '', sort = 'status', reverse }, choose] = useChoices();
  const sorted = useMemo(() => {
    const rank = columns.find(({ name }) => name.toLowerCase() === sort)?.rank ?? (() => 0);
    const ranked = nodes.toSorted((a, b) => rank(a) - rank(b) || byName.compare(a.id, b.id));
    return reverse ? ranked.reverse() : ranked;
  }, [nodes, sort, reverse]);
  const words = find.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (node: NodeView): boolean =>
    words.every((word) => [node.id, node.hostname, ...labelsOf(node)].join(' ').toLowerCase().includes(word));
  const rows = sorted.filter((node) => (status === '' || node.status === status) && matches(node));

  const sortable = columns.map((column): Column<NodeView> => {
    const key = column.name.toLowerCase();
    const onClick = (): void => choose({ sort: key, reverse: key === sort && !reverse ? 'true' : undefined });
    const startsHigh = ['cpus', 'memory', 'runs'].includes(key);
    const direction = startsHigh === Boolean(reverse) ? 'ascending' : 'descending';
    return {
      ...column,
      head: () => <button onClick={onClick}>{column.name}</button>,
      sorted: key === sort ? direction : undefined,
    };
  });

  const controls = (
    <div className="row">
      <MeterKey />
      <input
        type="search"
        aria-label="Find nodes"
        placeholder="Find by name or label"
        value={find}
        onChange={({ target }) => choose({ find: target.value })}
      />
      <select aria-label="Status" value={status} onChange={({ target }) => choose({ status: target.value })}>
        <option value="">Any status</option>
        {URGENCY.map((each) => (
          <option key={each} value={each}>
            {each} ({figure(nodes.filter((node) => node.status === each).length)})
          </option>
        ))}
      </select>
    </div>
  );
  return (
    <Card title="Nodes" aside={controls}>
      {rows.length === 0 ? (
        <Empty title="No node matches">Try fewer words, or any status.</Empty>
      ) : (
        <Table
          label="Nodes"
          columns={[...sortable, notesColumn]}
          rows={rows}
          keyOf={({ id }) => id}
          pageRows={50}
          arrangement={[find, status, sort, reverse].join()}
        />
      )}
    </Card>
  );
});
