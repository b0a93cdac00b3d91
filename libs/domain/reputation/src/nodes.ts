import { DAY_MS, type LogEvent } from '@berth/contracts';
import { dropFromAgenda, noteChange, remember } from '@berth/decider';
import type { Entry } from './entry';
import { startingAverages } from './record';
import type { Node, ReputationState } from './state';

const MAX_NODES = 50_000;
const IDLE_NODE_LIFE_MS = 90 * DAY_MS;

/** The agenda's key for a change in who could be quarantined. No node can have this id. */
export const FLEET = '*';

export function noteFleetChange({ agenda, accused, quarantined }: ReputationState, event: LogEvent): void {
  if (accused.size + quarantined.size > 0) noteChange(agenda, FLEET, event);
}

/** Notes that new evidence bears on an entry in a node's history. */
export function revise(state: ReputationState, id: string, entry: Entry): void {
  entry.revisedAt = state.position;
  state.touched.add(id);
}

export function takesWork({ offers }: Node): boolean {
  return offers !== undefined && offers.runtimes.length > 0;
}

function forgetNode(state: ReputationState, id: string): void {
  for (const index of [state.nodes, state.lost, state.cordoned, state.quarantined, state.accused]) index.delete(id);
  dropFromAgenda(state.agenda, id);
  state.touched.add(id);
}

/** The node that a report is from. Any report registers it, and is a sign of life. */
export function seeNode(state: ReputationState, id: string, event: LogEvent): Node {
  const { timeMs } = event;
  if (!state.nodes.has(id)) noteFleetChange(state, event);
  const node = state.nodes.get(id) ?? {
    id,
    settled: startingAverages(timeMs),
    history: [],
    standing: { status: 'trusted', scoredAt: 0, position: 0, sinceMs: timeMs, strikes: 0, groundsFrom: 0 },
    lastSeenMs: timeMs,
  };
  const wasLost = state.lost.delete(id);
  if (wasLost) noteFleetChange(state, event);
  // Placement forgets a node that stays away, and then needs its score again.
  if (timeMs - node.lastSeenMs > DAY_MS && (wasLost || !takesWork(node))) node.standing.score = undefined;
  node.lastSeenMs = timeMs;
  for (const [droppedId, dropped] of remember(state.nodes, id, node, MAX_NODES)) {
    // Placement would refuse it for ever.
    if (dropped.standing.status === 'quarantined') state.nodes.set(droppedId, dropped);
    else forgetNode(state, droppedId);
  }
  state.touched.add(id);
  return node;
}

export function expireNodes(state: ReputationState, nowMs: number): void {
  for (const { id, lastSeenMs } of state.nodes.values()) {
    if (nowMs - lastSeenMs > IDLE_NODE_LIFE_MS && !state.quarantined.has(id)) forgetNode(state, id);
  }
}
