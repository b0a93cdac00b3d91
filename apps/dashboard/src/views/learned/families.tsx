import {
  AUTO_POLICY,
  autoWouldFree,
  compareText,
  describeAdvice,
  formatBytes,
  formatHours,
  GiB,
  type AdviceView,
} from '@berth/contracts';
import type { ReactNode } from 'react';
import { useOwnTeam } from '../../api/caller';
import { Badge, capitalised, type Tone } from '../../parts/badge';
import { Card, Empty } from '../../parts/card';
import { useChoices } from '../../parts/choices';
import { figure, roughBytes } from '../../parts/figures';
import { Table, type Column } from '../../parts/table';
import { Tile, Tiles } from '../../parts/tiles';

const TONES: Record<AdviceView['status'], Tone> = {
  undersized: 'bad',
  oversized: 'warn',
  uncapped: 'plain',
  automatic: 'busy',
  fits: 'good',
};

function freedBy({ freedGiBHours = 0 }: AdviceView): number {
  return freedGiBHours;
}

/** In GiB-hours, had its recent runs asked for what they need. */
function couldFree({ freesBytes, runHours = 0 }: AdviceView): number {
  return (Math.max(0, freesBytes) / GiB) * runHours;
}

function Sizes({ advice: { askedBytes, advisedBytes, peakBytes } }: { advice: AdviceView }): ReactNode {
  const width = (bytes: number): string => `${(100 * bytes) / (Math.max(askedBytes, advisedBytes, peakBytes) || 1)}%`;
  const label = `It peaks at ${roughBytes(peakBytes)}`;
  return (
    <span className="gauge">
      <span className="meter" role="img" aria-label={label} title={label}>
        <span className="booked" style={{ width: width(askedBytes) }} />
        <span className="used" style={{ width: width(peakBytes) }} />
        <span className="mark" style={{ width: width(advisedBytes) }} />
      </span>
    </span>
  );
}

const hoursOrNone = (hours: number): string | false => hours > 0 && formatHours(hours);

const columns: Column<AdviceView>[] = [
  { name: 'Family', cell: ({ id }) => id },
  { name: 'Status', cell: ({ status }) => <Badge status={status} tone={TONES[status]} /> },
  { name: 'Runs', kind: 'figure', cell: ({ runs, kills }) => figure(runs + kills) },
  { name: 'Memory', cell: (advice) => <Sizes advice={advice} /> },
  { name: 'Asks', kind: 'figure', cell: ({ askedBytes }) => askedBytes > 0 && formatBytes(askedBytes) },
  { name: 'Needs', kind: 'figure', cell: ({ advisedBytes }) => formatBytes(advisedBytes) },
  { name: 'Freed GiB-h', kind: 'figure', cell: (advice) => hoursOrNone(freedBy(advice)) },
  { name: 'Could free GiB-h', kind: 'figure', cell: (advice) => hoursOrNone(couldFree(advice)) },
  {
    name: 'Advice',
    kind: 'prose',
    cell: (advice) => `${capitalised(describeAdvice(advice))}.`,
  },
];

/** Those that run out of memory come first, and then those with most to gain. */
function byUrgency(a: AdviceView, b: AdviceView): number {
  return (
    Number(b.status === 'undersized') - Number(a.status === 'undersized') ||
    couldFree(b) - couldFree(a) ||
    freedBy(b) - freedBy(a) ||
    compareText(a.id, b.id)
  );
}

function Totals({ families }: { families: AdviceView[] }): ReactNode {
  const sum = (hoursOf: (advice: AdviceView) => number): string =>
    formatHours(families.reduce((total, advice) => total + hoursOf(advice), 0));
  const having = (status: AdviceView['status']): string =>
    figure(families.filter((each) => each.status === status).length);
  return (
    <Tiles>
      <Tile name="Memory freed" value={sum(freedBy)} rest="GiB-hours">
        Booked below what was asked
      </Tile>
      <Tile name="Could be freed" value={sum(couldFree)} rest="GiB-hours">
        Had the runs asked for what they need
      </Tile>
      <Tile name="Families" value={figure(families.length)}>
        {having('oversized')} oversized, {having('undersized')} undersized, {having('automatic')} sized by Berth
      </Tile>
    </Tiles>
  );
}

export function Families({ families }: { families: AdviceView[] }): ReactNode {
  const isMember = useOwnTeam() !== undefined;
  const [{ find = '' }, choose] = useChoices();
  if (families.length === 0) {
    return (
      <Card title="Families">
        <Empty title="No run has been measured yet">A family appears here once one of its runs has ended.</Empty>
      </Card>
    );
  }
  const rows = families.filter(({ id }) => id.toLowerCase().includes(find.trim().toLowerCase())).sort(byUrgency);
  const aside = (
    <span className="row">
      <span className="key" aria-hidden>
        <i className="booked" /> asks <i className="used" /> peak <i className="mark" /> needs
      </span>
      <input
        type="search"
        aria-label="Find a family"
        placeholder="Find a family"
        value={find}
        onChange={({ target }) => choose({ find: target.value })}
      />
    </span>
  );
  return (
    <>
      <Totals families={families} />
      <Card title="Families" aside={aside}>
        {!isMember && families.some(autoWouldFree) && (
          <p className="notice busy">
            To have Berth book each job at what it needs, and let it grow to what it asks for:{' '}
            <code>{AUTO_POLICY}</code>
          </p>
        )}
        {rows.length === 0 ? (
          <Empty title="No family has such a name" />
        ) : (
          <Table
            label="Families"
            columns={columns}
            rows={rows}
            keyOf={({ id }) => id}
            pageRows={15}
            arrangement={find}
          />
        )}
      </Card>
    </>
  );
}
