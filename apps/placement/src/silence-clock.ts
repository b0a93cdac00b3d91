import type { Draft } from '@berth/contracts';
import { isObserver, type PlacementState } from '@berth/placement';

export type Observation = Draft<'berth.node.silent' | 'berth.node.heard'>;

/** Measures each node's silence in the time during which the leader could have heard it. */
export class SilenceClock {
  private listenedMs = 0;
  private readonly heardAtMs = new Map<string, number>();

  heard(node: string): void {
    this.heardAtMs.set(node, this.listenedMs);
  }

  advance(byMs: number): void {
    this.listenedMs += byMs;
  }

  /** Counts every node's silence from zero again. A node that is already suspect stays so until it is heard. */
  restart(): void {
    this.listenedMs = 0;
    this.heardAtMs.clear();
  }

  /** What the log does not know yet: silences that have crossed a threshold, and silences that have ended. */
  observations({ nodes, policy }: PlacementState): Observation[] {
    const { suspectAfterMs, lostAfterMs } = policy.liveness;
    const observations: Observation[] = [];
    for (const node of nodes.values()) {
      const heardAtMs = this.heardAtMs.get(node.id);
      const silentMs = Math.floor(this.listenedMs - (heardAtMs ?? 0));
      const crossed = (thresholdMs: number): boolean => node.silentMs < thresholdMs && thresholdMs <= silentMs;
      if (
        node.silentMs > 0 &&
        heardAtMs !== undefined &&
        silentMs < Math.min(suspectAfterMs, lostAfterMs, node.silentMs)
      ) {
        observations.push({ type: 'berth.node.heard', data: { node: node.id } });
      } else if (!isObserver(node) && node.liveness !== 'lost' && (crossed(suspectAfterMs) || crossed(lostAfterMs))) {
        observations.push({ type: 'berth.node.silent', data: { node: node.id, silentMs } });
      }
    }
    if (this.heardAtMs.size > nodes.size) {
      for (const node of this.heardAtMs.keys()) if (!nodes.has(node)) this.heardAtMs.delete(node);
    }
    return observations;
  }
}
