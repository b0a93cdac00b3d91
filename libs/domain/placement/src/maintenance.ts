import type { LogEvent } from '@berth/contracts';
import { noteChange, remind } from '@berth/decider';
import { noteWorkload } from './attention';
import { reindex } from './indexing';
import type { Pass } from './pass';
import { runsOf, workloadKey, type Node, type State } from './state';

export function evolveMaintenance(
  state: State,
  event: LogEvent<'berth.node.cordoned' | 'berth.node.uncordoned' | 'berth.node.drain-requested'>,
): void {
  const node = state.nodes.get(event.data.node);
  if (!node) return;
  node.cordoned = event.type !== 'berth.node.uncordoned';
  if (event.type === 'berth.node.uncordoned') node.drain = undefined;
  if (event.type === 'berth.node.drain-requested') {
    node.drain = { deadlineMs: event.timeMs + event.data.deadlineMs, done: false };
    remind(state.agendas.nodes, node.id, node.drain.deadlineMs, event);
  }
  noteChange(state.agendas.nodes, node.id, event);
  for (const run of runsOf(state, node.runs)) noteWorkload(state, workloadKey(run), event);
  reindex(state, node, event);
}

export function evolveDrained(state: State, event: LogEvent<'berth.node.drained'>): void {
  const drain = state.nodes.get(event.data.node)?.drain;
  if (drain) drain.done = true;
}

/** Jobs may finish until the deadline. Replicas are moved by their services, which start the replacement first. */
export function decideDrain(pass: Pass, node: Node): void {
  if (!node.drain || node.drain.done) return;
  if (node.runs.size + node.strays.size === 0) {
    const reason = { code: 'drained', message: `The last run on ${node.id} has ended.` };
    pass.add({ type: 'berth.node.drained', data: { node: node.id, reason } });
  } else if (pass.nowMs >= node.drain.deadlineMs) {
    const reason = {
      code: 'drain',
      message: `The deadline for draining ${node.id} has passed; the task will run elsewhere.`,
    };
    for (const run of runsOf(pass.state, node.runs)) if (run.job !== undefined) pass.stop(run, reason);
  }
}
