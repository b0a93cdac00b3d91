import { bestAction } from '@berth/redundancy';

const BONUS = 5;

/** How often each action has been tried, by situation. */
export type Visits = Record<string, number[]>;

/** Whatever the network is told, situations are told apart by these two figures, so that there are few of them. */
export function situationOf(standardDemand: number, occupancy: number): string {
  return `${Math.round(10 * standardDemand)} ${Math.round(10 * occupancy)}`;
}

/** Chooses by upper confidence bound, an action that has never been tried first, and counts the visit. */
export function explore(visits: Visits, situation: string, values: Float64Array): number {
  const tries = (visits[situation] ??= Array.from(values, () => 0));
  const total = tries.reduce((sum, times) => sum + times, 0);
  const action = tries.includes(0)
    ? tries.indexOf(0)
    : bestAction(tries.map((times, at) => (values[at] ?? 0) + BONUS * Math.sqrt((2 * Math.log(total)) / times)));
  tries[action] = (tries[action] ?? 0) + 1;
  return action;
}
