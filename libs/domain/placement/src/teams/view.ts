import { count, formatTime, type Reason, type TeamView } from '@berth/contracts';
import type { Touched, View } from '@berth/decider';
import { fractionOf, isNothing, NOTHING } from '../ledger/holding';
import type { State, StateView } from '../state';
import type { Workload } from '../workloads/workload';
import { booksOf, shareOf, standingOf } from './standing';

function fractionsOf({ teams }: StateView, team: string): Pick<TeamView, 'holds' | 'usedLately'> {
  const { held = NOTHING, lately = NOTHING } = teams.byName.get(team)?.usage ?? {};
  return { holds: fractionOf(held, teams.scale), usedLately: fractionOf(lately, teams.scale) };
}

function teamView(state: State, id: string): TeamView | undefined {
  const team = state.teams.byName.get(id);
  if (!team) return undefined;
  const { spec, usage, waiting, stretch } = team;
  return {
    id,
    status: waiting > 0 ? 'waiting' : isNothing(usage.held) ? 'idle' : 'running',
    share: spec.share,
    quota: spec.quota,
    maxPriority: spec.maxPriority,
    booked: usage.held,
    ...fractionsOf(state, id),
    standing: standingOf(booksOf(state), id),
    waiting,
    metered: stretch && { at: formatTime(stretch.fromMs), hours: stretch.hours },
  };
}

/** The teams that the last event changed. */
export function touchTeams(state: State, touched: Touched[]): void {
  for (const key of state.teams.changed) touched.push({ model: 'teams', key, view: () => teamView(state, key) });
}

function describeStanding(state: StateView, team: string): string {
  const { holds, usedLately } = fractionsOf(state, team);
  const percent = (fraction: number): string => `${Number((100 * fraction).toPrecision(fraction < 0.1 ? 2 : 3))}%`;
  return `${team} holds ${percent(holds)} of the fleet and used ${percent(usedLately)} lately, for a share of ${shareOf(state, team)}`;
}

/** Adds to the reason for a lack of room which teams go first when some comes free. */
export function withTeamsAhead(state: StateView, { team }: View<Workload>, reason: Reason): Reason {
  if (reason.reservable !== true) return reason;
  const books = booksOf(state);
  const standing = standingOf(books, team);
  const { entries, outside } = state.queue.contests;
  const ahead = [...entries.keys(), ...outside]
    .map((name) => ({ name, standing: standingOf(books, name) }))
    .filter((other) => other.standing < standing)
    .sort((a, b) => a.standing - b.standing);
  const [first] = ahead;
  if (!first) return reason;
  const who = ahead.length === 1 ? 'goes' : `and ${count(ahead.length - 1, 'other')} go`;
  const message =
    `${reason.message} At equal priority, team ${first.name} ${who} first: ` +
    `${describeStanding(state, first.name)}; ${describeStanding(state, team)}.`;
  return {
    ...reason,
    message,
    standing,
    teamsAhead: ahead.length,
    firstTeam: first.name,
    firstStanding: first.standing,
  };
}
