import { count, type ReasonOf } from '@berth/contracts';
import type { View } from '@berth/decider';
import type { PlanView } from '../cycle/plan';
import type { StopReason } from '../runs/run';
import { dueOf, heldFractionOf } from '../teams/standing';
import { describeNodes, percent } from '../wording';
import { titleFor, workloadOf, type Workload } from '../workloads/workload';
import type { Victim } from './victims';

/** It names another team, and never that team's work. */
export function victimReason(plan: PlanView, victim: Victim, { key, team, priority }: View<Workload>): StopReason {
  const who = titleFor(victim.team, { team, key });
  if (victim.ground === 'spare') return { code: 'gaveWay', message: `It is an extra run, and ${who} needs its room.` };
  const said = (why: string): string =>
    `It is preemptible, and ${who} needs its room: ${why}. It will start again, with no retry used.`;
  const figures = { code: 'preempted', ground: victim.ground, forTeam: team } as const;
  if (victim.ground === 'priority') {
    const own = victim.runs[0] && workloadOf(plan.state, victim.runs[0])?.priority;
    return { ...figures, message: said(`that has priority ${priority}, against ${own ?? 0}`), priority };
  }
  const [held, due] = [heldFractionOf(plan, team), dueOf(plan.state, team)];
  const why = `that team holds ${percent(held)} of the fleet and is due ${percent(due)}, and team ${victim.team} keeps its own share`;
  return { ...figures, message: said(why), held, due };
}

export function claimReason(nodes: readonly string[], victims: readonly Victim[]): ReasonOf<'berth.workload.reserved'> {
  if (nodes.length === 0) {
    const message = 'It could no longer start in the room that was made for it, so that is no longer held.';
    return { code: 'givenUp', message };
  }
  const stopped = victims.reduce((sum, { runs }) => sum + runs.length, 0);
  const how =
    stopped > 0 ? `${count(stopped, 'run is', 'runs are')} stopped to make it` : 'the runs in it are stopping';
  const message = `Room for ${count(nodes.length, 'run')} is held for it on ${describeNodes(nodes)}, and ${how}.`;
  return { code: 'preempting', message, starts: nodes.length, stopped };
}
