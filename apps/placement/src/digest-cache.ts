import { syncDigest } from '@berth/bus';
import { agreedHoldings, type PlacementState } from '@berth/placement';
import { Runtime } from '@berth/service-runtime/service';
import { Inject, Injectable } from '@nestjs/common';

/**
 * The digest of the runs that each node should hold, according to the log. A sync with the same digest needs no
 * corrections. An entry is dropped when an event concerns its node.
 */
@Injectable()
export class DigestCache {
  private readonly digests = new Map<string, string | undefined>();

  constructor(@Inject(Runtime) private readonly runtime: Runtime<PlacementState>) {
    runtime.follower.on('event', ({ node }) => {
      if (node !== undefined) this.digests.delete(node);
    });
  }

  expectedOf(node: string): string | undefined {
    const { state } = this.runtime.follower.folded;
    if (this.digests.has(node)) return this.digests.get(node);
    const held = agreedHoldings(state, node);
    const digest = held && syncDigest(held);
    // Nodes that were forgotten, or never reported, must not pile up.
    if (this.digests.size > 2 * state.nodes.size) this.digests.clear();
    this.digests.set(node, digest);
    return digest;
  }
}
