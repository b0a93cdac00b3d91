import { sameResources, type HeldRun, type SyncCorrections } from '@berth/contracts';
import { openRunsOn, runOn, runsOf } from '../runs/run';
import type { StateView } from '../state';

/* What a node should hold, for the leader's answers to sync. None of this is a decision: it repeats what was decided. */

/** The list of an agent that has nothing to learn or to tell. Undefined while a command awaits its confirmation. */
export function agreedHoldings(state: StateView, node: string): HeldRun[] | undefined {
  const runs = openRunsOn(state, node);
  if (state.nodes.get(node)?.strays.size || runs.some((run) => run.stop ?? run.resizePosition)) return undefined;
  return runs.map(({ id, startedAtMs, asked }) => ({
    runId: id,
    state: startedAtMs === undefined ? 'starting' : 'running',
    limits: asked,
  }));
}

export interface Differences extends Pick<SyncCorrections, 'unwanted' | 'missing' | 'unreported'> {
  /** The positions of the commands that the agent has missed. */
  commands: number[];
}

export function compareHoldings(state: StateView, node: string, held: readonly HeldRun[]): Differences {
  const differences: Differences = { commands: [], unwanted: [], missing: [], unreported: [] };
  const strays = state.nodes.get(node)?.strays ?? new Set<string>();
  const byId = new Map(held.map((run) => [run.runId, run]));

  for (const run of [...openRunsOn(state, node), ...runsOf(state, strays)]) {
    const theirs = byId.get(run.id);
    if (theirs?.state === 'finished' || theirs?.state === 'stopping') continue;
    if (!theirs && run.startedAtMs !== undefined) differences.missing.push({ runId: run.id, workload: run.workload });
    else if (run.stop) differences.commands.push(run.stop.position);
    // A stray may yet be reinstated, so it is left alone until that is decided.
    else if (run.phase !== 'open') continue;
    else if (!theirs) differences.commands.push(run.position);
    else if (run.resizePosition !== undefined && !sameResources(theirs.limits, run.asked))
      differences.commands.push(run.resizePosition);
    else if (run.resizePosition !== undefined || (theirs.state === 'running' && run.startedAtMs === undefined)) {
      differences.unreported.push(run.id);
    }
  }

  for (const { runId, state: theirs } of held) {
    const known = runOn(state, node, runId)?.phase === 'open' || strays.has(runId);
    if (!known && (theirs === 'starting' || theirs === 'running')) differences.unwanted.push(runId);
  }
  return differences;
}

/** The assigns and unassigns that no report has confirmed, on nodes that are alive. */
export function unconfirmedCommands(state: StateView): { node: string; position: number }[] {
  return runsOf(state, state.unconfirmed)
    .filter(({ node }) => state.nodes.get(node)?.liveness === 'alive')
    .map(({ node, stop, position }) => ({ node, position: stop?.position ?? position }));
}
