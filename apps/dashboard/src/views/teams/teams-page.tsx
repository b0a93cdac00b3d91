import { compareText, describeQuota, limits, type TeamView } from '@berth/contracts';
import { useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { useOwnTeam } from '../../api/caller';
import { useAnswer } from '../../api/live';
import { Badge } from '../../parts/badge';
import { Card, Empty } from '../../parts/card';
import { useChoices, type Choices } from '../../parts/choices';
import { cpus, figure, roughBytes } from '../../parts/figures';
import { Heading } from '../../parts/heading';
import { addresses } from '../../parts/links';
import { Loaded } from '../../parts/loaded';
import { Table, type Column } from '../../parts/table';
import { useChosenTeam } from '../../parts/team';
import { TeamCard } from './team-card';

const EXAMPLE = 'kind: team\nname: bio\nshare: 2\nquota: {cpu: 64}';

function percent(fraction: number): string {
  return `${Number((100 * fraction).toPrecision(fraction < 0.1 ? 2 : 3))}%`;
}

function bookedBy({ booked: { cpuMillis, memoryBytes, gpuMillis } }: TeamView): string {
  const gpus = gpuMillis > 0 ? `, ${cpus(gpuMillis)} GPU` : '';
  return cpuMillis + memoryBytes + gpuMillis === 0 ? '' : `${cpus(cpuMillis)} CPU, ${roughBytes(memoryBytes)}${gpus}`;
}

/** `activeShares` adds up those of the teams that hold or wait for something. */
function columnsOf(choices: Choices, activeShares: number): Column<TeamView>[] {
  const dueOf = ({ status, share }: TeamView): number => (status === 'idle' ? 0 : share / activeShares);
  const holding = (team: TeamView, page: readonly TeamView[]): ReactNode => {
    const most = Math.max(...page.flatMap((each) => [each.holds, dueOf(each)])) || 1;
    const width = (fraction: number): string => `${(100 * fraction) / most}%`;
    return (
      <span className="gauge against">
        <span className="meter" aria-hidden>
          <span className="booked" style={{ width: width(team.holds) }} />
          {team.status !== 'idle' && <span className="mark" style={{ width: width(dueOf(team)) }} />}
        </span>
        <span>
          {percent(team.holds)} {team.status !== 'idle' && <span className="muted">(due {percent(dueOf(team))})</span>}
        </span>
      </span>
    );
  };
  return [
    {
      name: 'Team',
      cell: ({ id }) => (
        <Link
          to={`?${new URLSearchParams({ ...choices, team: id }).toString()}`}
          replace
          onClick={() => scrollTo(0, 0)}
        >
          {id}
        </Link>
      ),
    },
    { name: 'Status', cell: ({ status }) => <Badge status={status} /> },
    { name: 'Share', kind: 'figure', cell: ({ share }) => figure(share) },
    { name: 'Holds of the fleet', kind: 'drawing', cell: holding },
    { name: 'Booked', cell: bookedBy },
    { name: 'Quota', cell: ({ quota }) => quota && describeQuota(quota) },
    {
      name: 'Used lately',
      kind: 'figure',
      cell: ({ usedLately }) => (usedLately < 0.0001 ? '0%' : percent(usedLately)),
    },
    { name: 'Standing', kind: 'figure', cell: ({ standing }) => standing.toFixed(3) },
    { name: 'Waiting', kind: 'figure', cell: ({ waiting }) => figure(waiting) },
  ];
}

function AllTeams({ teams, chosen }: { teams: TeamView[]; chosen?: string }): ReactNode {
  const [choices, choose] = useChoices();
  const { find = '' } = choices;
  const activeShares = teams.reduce((sum, { status, share }) => sum + (status === 'idle' ? 0 : share), 0);
  const rows = teams.filter(({ id }) => id.toLowerCase().includes(find.trim().toLowerCase()));
  const aside = (
    <input
      type="search"
      aria-label="Find a team"
      placeholder="Find a team"
      value={find}
      onChange={({ target }) => choose({ find: target.value })}
    />
  );
  return (
    <Card title="All teams" aside={aside}>
      {rows.length === 0 ? (
        <Empty title="No team has such a name" />
      ) : (
        <Table
          label="Teams"
          columns={columnsOf(choices, activeShares)}
          rows={rows}
          keyOf={({ id }) => id}
          chosen={chosen}
          arrangement={find}
        />
      )}
    </Card>
  );
}

function NoTeams(): ReactNode {
  const ownTeam = useOwnTeam();
  return (
    <Card>
      {ownTeam === undefined ? (
        <Empty title="No team has any work yet" command={EXAMPLE}>
          A job names its team with <code>team</code>. A document like this gives that team a share or a quota.
        </Empty>
      ) : (
        <Empty title={`Team ${ownTeam} has had no work lately`} />
      )}
    </Card>
  );
}

function Teams({ items }: { items: TeamView[] }): ReactNode {
  const isMember = useOwnTeam() !== undefined;
  const wanted = useChosenTeam();
  const teams = items.toSorted((a, b) => b.holds - a.holds || b.waiting - a.waiting || compareText(a.id, b.id));
  // The chart stays with the team that was largest when the view opened, however the others move.
  const [first] = useState(teams[0]?.id);
  const team = teams.find(({ id }) => id === (wanted ?? first)) ?? (wanted === undefined ? teams[0] : undefined);
  return (
    <>
      {team ? <TeamCard team={team} /> : <p className="notice warn">No team {wanted} is listed.</p>}
      {!isMember && <AllTeams teams={teams} chosen={team?.id} />}
    </>
  );
}

export function TeamsPage(): ReactNode {
  return (
    <>
      <Heading
        title="Teams"
        about="Room that comes free goes to the team that has had least for its share: the lowest standing."
      >
        <Link to={addresses.team('teams/usage')} className="button">
          Usage
        </Link>
      </Heading>
      <Loaded reading={useAnswer('/v1/teams', { query: { limit: limits.pageItems } })}>
        {({ items }) => (items.length > 0 ? <Teams items={items} /> : <NoTeams />)}
      </Loaded>
    </>
  );
}
