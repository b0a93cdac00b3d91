import { askNode } from '@berth/bus';
import { SYNC_EVERY_MS } from '@berth/contracts';
import { Connections } from '@berth/service-runtime/service';
import { Inject, Injectable } from '@nestjs/common';

const IDENTIFY_WITHIN_MS = 1000;
const CURRENT_FOR_MS = 3 * SYNC_EVERY_MS;

/** Which instance of an agent syncs for each node. It is not logged: a new leader learns it within one interval. */
@Injectable()
export class Roster {
  /** In the order of their last syncs, so that those who have stopped are at the front. */
  private readonly agents = new Map<string, { instance: string; syncedAtMs: number }>();

  constructor(@Inject(Connections) private readonly connections: Connections) {}

  syncs(node: string): boolean {
    return performance.now() - (this.agents.get(node)?.syncedAtMs ?? -Infinity) < CURRENT_FOR_MS;
  }

  /** Takes note of a sync. A new instance is let in once the one before it is gone. `unsure`: that one may be frozen. */
  async admit(node: string, instance: string): Promise<'admitted' | 'conflict' | 'unsure'> {
    if (this.syncs(node) && this.agents.get(node)?.instance !== instance) {
      const reply = await askNode(this.connections.bus, node, 'identify', {}, IDENTIFY_WITHIN_MS);
      if (reply.status === 'timedOut') return 'unsure';
      if (reply.status === 'answered' && !isInstance(reply.answer, instance)) return 'conflict';
    }
    this.agents.delete(node);
    this.agents.set(node, { instance, syncedAtMs: performance.now() });
    for (const oldest of this.agents.keys()) {
      if (this.syncs(oldest)) break;
      this.agents.delete(oldest);
    }
    return 'admitted';
  }
}

function isInstance(answer: unknown, instance: string): boolean {
  return typeof answer === 'object' && answer !== null && 'instance' in answer && answer.instance === instance;
}
