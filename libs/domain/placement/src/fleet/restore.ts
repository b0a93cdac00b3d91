import type { LogEvent, Reason } from '@berth/contracts';
import { reindex } from './indexing';
import { evolveHeard } from './liveness';
import { registerNode } from './nodes';
import type { State } from '../state';

export function aheadReason(node: string): Reason {
  const message = `${node} has seen events that the log lacks. If the database was restored, run \`berth log reidentify\`.`;
  return { code: 'ahead', message };
}

/** The node stays ahead however far the log grows, since the same positions then stand for other events. */
export function evolveAhead(state: State, event: LogEvent<'berth.node.ahead'>): void {
  const node = registerNode(state, event.data.node, event);
  node.ahead = true;
  evolveHeard(state, node.id, event);
  reindex(state, node, event);
}

/** Under a new id every agent starts its positions afresh. */
export function evolveIdentified(state: State, event: LogEvent<'berth.log.identified'>): void {
  state.logId = event.data.logId;
  for (const node of state.nodes.values()) {
    if (!node.ahead) continue;
    node.ahead = undefined;
    reindex(state, node, event);
  }
}
