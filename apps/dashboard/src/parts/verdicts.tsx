import { count, type Explanation, type NodeVerdict, type Reason } from '@berth/contracts';
import type { ReactNode } from 'react';
import { Badge, capitalised, spaced } from './badge';
import { formatScore } from './figures';
import { NodeLink } from './links';
import { Table, type Column } from './table';

/** The figures that a reason holds under one key, such as a score's `parts` or the counts of the `refused`, largest first. */
export function figuresOf(reason: Reason, key: 'parts' | 'refused'): [string, number][] {
  return Object.entries((reason[key] ?? {}) as Record<string, number>).sort(([, a], [, b]) => b - a);
}

const nodeColumns: Column<NodeVerdict>[] = [
  { name: 'Node', cell: ({ node }) => <NodeLink id={node} /> },
  { name: 'Verdict', cell: ({ verdict }) => <Badge status={verdict} /> },
];

function scoreColumns(scored: NodeVerdict[]): Column<NodeVerdict>[] {
  const names = new Set(scored.flatMap(({ reason }) => figuresOf(reason, 'parts').map(([name]) => name)));
  const parts = Array.from(names, (name): Column<NodeVerdict> => {
    const cell = ({ reason }: NodeVerdict): string => formatScore(new Map(figuresOf(reason, 'parts')).get(name) ?? 0);
    return { name: capitalised(spaced(name)), kind: 'figure', cell };
  });
  return [
    ...parts,
    { name: 'Score', kind: 'figure', cell: ({ reason }) => <strong>{formatScore(Number(reason.score))}</strong> },
  ];
}

const whyColumn: Column<NodeVerdict> = { name: 'Why not', kind: 'prose', cell: ({ reason }) => reason.message };

/** What placement made of each node that it names: the score by part of those that fit, and why the others do not. */
export function Verdicts({ explanation: { nodes, omitted } }: { explanation: Explanation }): ReactNode {
  const scored = nodes.filter(({ verdict }) => verdict !== 'refused');
  const refused = nodes.filter(({ verdict }) => verdict === 'refused');
  const keyOf = ({ node }: NodeVerdict): string => node;
  return (
    <div className="verdicts">
      {scored.length > 0 && (
        <Table label="Nodes that fit" columns={[...nodeColumns, ...scoreColumns(scored)]} rows={scored} keyOf={keyOf} />
      )}
      {refused.length > 0 && (
        <Table label="Nodes refused" columns={[...nodeColumns, whyColumn]} rows={refused} keyOf={keyOf} />
      )}
      {omitted > 0 && nodes.length > 1 && <footer className="muted">And {count(omitted, 'more node')}.</footer>}
    </div>
  );
}
