import { askNode } from '@berth/bus';
import { SYNC_EVERY_MS } from '@berth/contracts';
import { Connections } from '@berth/service-runtime/service';
import { Inject, Injectable } from '@nestjs/common';

const IDENTIFY_WITHIN_MS = 1000;
const SESSION_TIMEOUT_MS = 3 * SYNC_EVERY_MS;

/**
 * Which agent process syncs for each node, so that two never act as the same node. This is not in the log: a new leader
 * learns it from the next syncs.
 */
@Injectable()
export class AgentSessions {
  /** In the order of their last syncs, so that those who have stopped are at the front. */
  private readonly agents = new Map<string, { instance: string; syncedAtMs: number }>();

  constructor(@Inject(Connections) private readonly connections: Connections) {}

  isSyncing(node: string): boolean {
    return performance.now() - (this.agents.get(node)?.syncedAtMs ?? -Infinity) < SESSION_TIMEOUT_MS;
  }

  /**
   * Notes a sync. If another process has synced for the node lately, that one is asked whether it is still there. The
   * result is `conflict` if it answers, and `unsure` if it is connected but silent, as a frozen process is.
   */
  async admit(node: string, instance: string): Promise<'admitted' | 'conflict' | 'unsure'> {
    if (this.isSyncing(node) && this.agents.get(node)?.instance !== instance) {
      const reply = await askNode(this.connections.bus, node, 'identify', {}, IDENTIFY_WITHIN_MS);
      if (reply.status === 'timedOut') return 'unsure';
      if (reply.status === 'answered' && !isInstance(reply.answer, instance)) return 'conflict';
    }
    this.agents.delete(node);
    this.agents.set(node, { instance, syncedAtMs: performance.now() });
    for (const oldest of this.agents.keys()) {
      if (this.isSyncing(oldest)) break;
      this.agents.delete(oldest);
    }
    return 'admitted';
  }
}

function isInstance(answer: unknown, instance: string): boolean {
  return typeof answer === 'object' && answer !== null && 'instance' in answer && answer.instance === instance;
}
