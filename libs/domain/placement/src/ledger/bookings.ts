import { joinGroup, leaveGroup, type Resources } from '@berth/contracts';
import { noteChange } from '@berth/decider';
import { reindex } from '../fleet/indexing';
import { isOnProbation, type Node } from '../fleet/node';
import type { Run } from '../runs/run';
import type { Moment, State } from '../state';
import { chargeTeam } from '../teams/evolve';
import { slotAccountId } from './accounts';
import { addAmounts, addResources } from './amounts';
import { holdingOf, plus } from './holding';

/** Books a run on its node and in its accounts. */
export function book(state: State, run: Run, moment: Moment): void {
  if (run.profile !== undefined) joinGroup(state.accounts, slotAccountId(run.profile), run.id);
  chargeTeam(state, run, holdingOf(run.booked), 1, moment);
  const node = state.nodes.get(run.node);
  if (!node) return;
  node.runs.add(run.id);
  if (isOnProbation(node)) node.trial = run.id;
  if (node.drain) node.drain.done = false;
  charge(state, node, run, 1, moment);
}

export function free(state: State, run: Run, moment: Moment): void {
  if (run.profile !== undefined) leaveGroup(state.accounts, slotAccountId(run.profile), run.id);
  chargeTeam(state, run, holdingOf(run.booked), -1, moment);
  const node = state.nodes.get(run.node);
  if (!node) return;
  node.runs.delete(run.id);
  if (node.trial === run.id) node.trial = undefined;
  charge(state, node, run, -1, moment);
}

function charge(state: State, node: Node, run: Run, sign: 1 | -1, moment: Moment): void {
  addAmounts(node.booked, run.booked, sign);
  if (run.lasting) addResources(node.lasting, run.booked, sign);
  if (node.drain || node.liveness === 'lost') noteChange(state.agendas.nodes, node.id, moment);
  reindex(state, node, moment, 'bookings');
}

/** Changes the CPU and memory that a run has booked, or would book again if it were reinstated. */
export function rebook(state: State, run: Run, resources: Resources, moment: Moment): void {
  const before = run.booked;
  run.booked = { ...before, ...resources };
  if (run.phase !== 'open') return;
  chargeTeam(state, run, plus(holdingOf(run.booked), holdingOf(before), -1), 1, moment);
  const node = state.nodes.get(run.node);
  if (!node) return;
  for (const total of run.lasting ? [node.booked, node.lasting] : [node.booked]) {
    addResources(total, before, -1);
    addResources(total, resources, 1);
  }
  reindex(state, node, moment);
}
