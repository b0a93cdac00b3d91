import type { Decision } from '@berth/contracts';
import { dueKeys, nextReminderMs, settleAgenda, type Decider } from '@berth/decider';
import { decideGivingWay } from './copies/give-way';
import { decideReviews } from './copies/review';
import { decideDeadlines } from './deadlines';
import { evolve } from './evolve';
import { decideLiveness, decideMassSilence } from './liveness';
import { decideDrain } from './maintenance';
import { Pass } from './pass';
import { sumBookings } from './search/fleet';
import { initialState, type State } from './state';
import { decideStrays } from './strays';
import { decideWorkloads } from './turns';

function decideNodes(pass: Pass): void {
  const due = dueKeys(pass.state.agendas.nodes, pass.nowMs);
  for (const node of due.flatMap((id) => pass.state.nodes.get(id) ?? [])) {
    if (pass.full) return;
    decideLiveness(pass, node);
    decideStrays(pass, node);
    decideDrain(pass, node);
  }
  if (due.length > 0) decideMassSilence(pass);
}

export function runPass(pass: Pass): Decision[] {
  decideNodes(pass);
  decideDeadlines(pass);
  decideWorkloads(pass);
  decideGivingWay(pass);
  decideReviews(pass);
  return pass.decisions;
}

/** `decide`, with a call at the moment when each search ends. Benchmarks time the choice of a node by it. */
export function decideWatched(state: State, nowMs: number, onSearched: () => void): Decision[] {
  return runPass(new Pass(state, nowMs, onSearched));
}

/** Turns the difference between what is wanted and what runs into commands. It alone books capacity. */
export const placement: Decider<State> = {
  name: 'placement',
  version: 3,
  stateVersion: 3,
  initial: initialState,
  evolve,
  decide: (state: State, nowMs) => runPass(new Pass(state, nowMs)),
  settle: ({ agendas, fleet }, pass) => {
    for (const agenda of Object.values(agendas)) settleAgenda(agenda, pass);
    // This only saves later passes work: each sees every booking either way, and `evolve` reads none from the trees.
    sumBookings(fleet);
  },
  wakeAt: ({ agendas }) => nextReminderMs(...Object.values(agendas)),
};
