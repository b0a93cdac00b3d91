import {
  HISTORY_PERIODS,
  type HistoryPeriod,
  type HoldingView,
  type TeamHistory,
  type TeamView,
} from '@berth/contracts';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useAnswer } from '../../api/live';
import { Card } from '../../parts/card';
import { BYTE_STEPS, Chart, type Series } from '../../parts/chart';
import { useChoices } from '../../parts/choices';
import { Facts } from '../../parts/facts';
import { cpus, figure, roughBytes } from '../../parts/figures';
import { addresses } from '../../parts/links';
import { Loaded } from '../../parts/loaded';

interface Resource {
  name: string;
  key: keyof HoldingView;
  format: (amount: number) => string;
  steps?: number[];
}

const CPU: Resource = { name: 'CPUs', key: 'cpuMillis', format: cpus };
const RESOURCES = new Map<string, Resource>([
  ['cpu', CPU],
  ['memory', { name: 'Memory', key: 'memoryBytes', format: roughBytes, steps: BYTE_STEPS }],
  ['gpu', { name: 'GPUs', key: 'gpuMillis', format: cpus }],
]);

const PERIODS: Record<HistoryPeriod, string> = {
  '10m': 'Last 10 minutes',
  '1h': 'Last hour',
  '1d': 'Last day',
  '7d': 'Last week',
};

function seriesOf({ steps, until }: TeamHistory, { key }: Resource): Series[] {
  // The last step has to be drawn to its end.
  const drawn = [...steps, ...steps.slice(-1).map((step) => ({ ...step, at: until }))];
  const points = (part: 'booked' | 'due' | 'quota'): Series['points'] =>
    drawn.map((step) => [Date.parse(step.at), step[part]?.[key] ?? null]);
  const hasQuota = steps.some(({ quota }) => quota?.[key] !== undefined);
  return [
    { name: 'Booked on average', style: 'steps', tone: 'busy', points: points('booked') },
    { name: 'Its share', style: 'dashes', tone: 'good', points: points('due') },
    { name: 'Quota', style: 'dashes', tone: 'bad', points: hasQuota ? points('quota') : [] },
  ];
}

function Use({ team, history, resource }: { team: TeamView; history: TeamHistory; resource: Resource }): ReactNode {
  const { name, key, format, steps } = resource;
  const [due = 0, quota] = [history.steps.at(-1)?.due[key], team.quota?.[key]];
  const most = Math.max(0, ...history.steps.map(({ booked }) => booked[key]));
  const label = `${name} of team ${team.id} over time: up to ${format(most)}, against a share that is now ${format(due)}`;
  return (
    <>
      <Facts
        facts={{
          'Booked now': format(team.booked[key]),
          'Its share now': `${format(due)} of ${format(history.capacity[key])} in service`,
          Quota: quota === undefined ? 'None' : format(quota),
          Waiting: (
            <Link to={addresses.team('queue', team.id)} aria-label={`${figure(team.waiting)} waiting`}>
              {figure(team.waiting)}
            </Link>
          ),
        }}
      />
      <Chart key={key} label={label} series={seriesOf(history, resource)} format={format} steps={steps} />
    </>
  );
}

export function TeamCard({ team }: { team: TeamView }): ReactNode {
  const [choices, choose] = useChoices();
  const period = Object.hasOwn(HISTORY_PERIODS, choices.period ?? '') ? (choices.period as HistoryPeriod) : '1h';
  const reading = useAnswer('/v1/teams/:id/history', { params: { id: team.id }, query: { period } });
  const aside = (
    <div className="row">
      <select
        aria-label="Resource"
        value={choices.resource ?? 'cpu'}
        onChange={({ target }) => choose({ resource: target.value })}
      >
        {Array.from(RESOURCES, ([value, { name }]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
      <select aria-label="Period" value={period} onChange={({ target }) => choose({ period: target.value })}>
        {Object.entries(PERIODS).map(([value, name]) => (
          <option key={value} value={value}>
            {name}
          </option>
        ))}
      </select>
    </div>
  );
  return (
    <Card title={`Use of team ${team.id}`} aside={aside}>
      <div className="team-use">
        <Loaded reading={reading}>
          {(history) => <Use team={team} history={history} resource={RESOURCES.get(choices.resource ?? '') ?? CPU} />}
        </Loaded>
      </div>
    </Card>
  );
}
