import type { NodeView } from '../views';

/* What the API, the command line and the dashboard all make of a listed node. */

/** The most urgent first. */
export const nodeStates = [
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
] as const satisfies NodeView['status'][];

/** The most urgent first. */
export const nodeTroubles = [
  'lost',
  'ahead',
  'quarantined',
  'unfit',
  'suspect',
  'returning',
  'draining',
  'lowScore',
  'probation',
] as const;
export type NodeTrouble = (typeof nodeTroubles)[number];

export const nodeSorts = ['node', 'status', 'cpus', 'memory', 'runs', 'reputation'] as const;

/** Its status, and then whatever else holds that the status hides: a lost node may be cordoned and quarantined too. */
export function statesOf({ status, cordoned, drain, reputation }: NodeView): NodeView['status'][] {
  const states = [status];
  const maintenance = drain ? (drain.done ? 'drained' : 'draining') : 'cordoned';
  if (cordoned && !['cordoned', 'draining', 'drained'].includes(status)) states.push(maintenance);
  if (reputation?.status === 'quarantined' && status !== 'quarantined') states.push('quarantined');
  return states;
}

/** The most urgent first. A low score is no news in a node that is not trusted. */
export function troublesOf(node: NodeView): NodeTrouble[] {
  const { status, score = 0 } = node.reputation ?? {};
  const found: string[] = statesOf(node);
  if (status === 'probation') found.push('probation');
  if (status === 'trusted' && score < 0) found.push('lowScore');
  return nodeTroubles.filter((trouble) => found.includes(trouble));
}
