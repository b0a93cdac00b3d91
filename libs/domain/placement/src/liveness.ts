import { count, formatDuration, type LogEvent, type Reason } from '@berth/contracts';
import { noteChange, remind } from '@berth/decider';
import { isObserver, reindex } from './indexing';
import { forgetNodeLater, registerNode } from './nodes';
import type { Pass } from './pass';
import { aboutRun } from './runs';
import { runsOf, type Moment, type Node, type State } from './state';

/** On the nodes' agenda: the next losses of a mass silence may be declared. */
const PACE = '*';
const PACED_SHARE = 1 / 20;

/** The nodes that take work and are not lost. */
function workingNodes({ fleet }: State): number {
  const pools = [...fleet.pools.values()].filter(
    ({ traits }) => traits.runtimes.length > 0 && traits.availability !== 'lost',
  );
  return pools.reduce((sum, { root }) => sum + root.size, 0);
}

function endSilence({ silence }: State, node: Node): void {
  silence.nodes.delete(node.id);
  if (silence.nodes.size === 0) silence.mass = false;
}

export function evolveSilent(state: State, event: LogEvent<'berth.node.silent'>): void {
  const node = state.nodes.get(event.data.node);
  if (!node || isObserver(node) || node.liveness === 'lost') return;
  node.silentMs = Math.max(node.silentMs, event.data.silentMs);
  const { silence } = state;
  silence.nodes.add(node.id);
  silence.mass ||= silence.nodes.size >= 3 && silence.nodes.size > workingNodes(state) / 3;
  noteChange(state.agendas.nodes, node.id, event);
  reindex(state, node, event);
}

/** Any report is a sign of life, as is a sync that the leader has heard. */
export function evolveHeard(state: State, id: string, moment: Moment): void {
  const node = registerNode(state, id, moment);
  if (isObserver(node) || node.forgetAtMs !== undefined)
    forgetNodeLater(state, node, isObserver(node) ? moment.timeMs : undefined);
  if (node.silentMs === 0) return;
  node.silentMs = 0;
  endSilence(state, node);
  noteChange(state.agendas.nodes, id, moment);
  reindex(state, node, moment);
}

export function evolveLiveness(
  state: State,
  event: LogEvent<'berth.node.suspected' | 'berth.node.lost' | 'berth.node.recovered'>,
): void {
  const node = state.nodes.get(event.data.node);
  if (!node) return;
  if (event.type === 'berth.node.lost') {
    node.liveness = 'lost';
    endSilence(state, node);
    if (node.silentMs > 0) forgetNodeLater(state, node, event.timeMs);
    if (!event.data.blamed && node.runs.size > 0) {
      state.silence.pausedUntilMs = event.timeMs + state.policy.liveness.paceEveryMs;
      remind(state.agendas.nodes, PACE, state.silence.pausedUntilMs, event);
    }
  } else {
    node.liveness = event.type === 'berth.node.suspected' ? 'suspect' : 'alive';
  }
  noteChange(state.agendas.nodes, node.id, event);
  reindex(state, node, event);
}

function isOverdue({ policy }: State, node: Node): boolean {
  return node.liveness !== 'lost' && node.silentMs >= policy.liveness.lostAfterMs;
}

function silenceReason(node: Node, consequence: string): Reason {
  const { id, silentMs } = node;
  return {
    code: 'silent',
    message: `${id} has been silent for ${formatDuration(silentMs)}, so ${consequence}.`,
    silentMs,
  };
}

export function decideLiveness(pass: Pass, node: Node): void {
  if (node.silentMs === 0) {
    if (node.liveness === 'alive') return;
    const reason = { code: 'heard', message: `${node.id} is reporting again.` };
    pass.add({ type: 'berth.node.recovered', data: { node: node.id, reason } });
  } else if (node.liveness === 'lost') {
    // An assign may have been decided just before the loss.
    giveUpRuns(pass, node);
  } else if (isOverdue(pass.state, node) && !pass.state.silence.mass) {
    declareLost(pass, node, true, silenceReason(node, 'its runs are replaced'));
  } else if (node.liveness === 'alive') {
    pass.add({
      type: 'berth.node.suspected',
      data: { node: node.id, reason: silenceReason(node, 'it gets no new work') },
    });
  }
}

/** When many nodes go silent together the fault is probably the network's, and moving all their work would add to it. */
export function decideMassSilence(pass: Pass): void {
  const { state } = pass;
  if (!state.silence.mass) return;
  let allowance = pass.nowMs < state.silence.pausedUntilMs ? 0 : Math.ceil(state.nodes.size * PACED_SHARE);
  const together = `${count(state.silence.nodes.size, 'node')} went silent together`;
  for (const id of state.silence.nodes) {
    const node = state.nodes.get(id);
    if (pass.full) return;
    if (!node || !isOverdue(state, node) || (node.runs.size > 0 && allowance-- <= 0)) continue;
    const reason = silenceReason(node, `its runs are replaced, a few nodes at a time because ${together}`);
    declareLost(pass, node, false, { ...reason, code: 'massSilence' });
  }
}

function declareLost(pass: Pass, node: Node, blamed: boolean, reason: Reason): void {
  pass.add({ type: 'berth.node.lost', data: { node: node.id, blamed, reason } });
  giveUpRuns(pass, node);
}

function giveUpRuns(pass: Pass, node: Node): void {
  const reason = { code: 'nodeLost', message: `${node.id} was lost.` };
  for (const run of runsOf(pass.state, node.runs)) {
    pass.add({ type: 'berth.run.lost', data: { ...aboutRun(run), reason } });
    pass.postpone(run);
  }
}
