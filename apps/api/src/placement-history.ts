import type { Decider, Folded } from '@berth/decider';
import { placement, type PlacementState } from '@berth/placement';
import { Follower } from '@berth/service-runtime';

type Sources = ConstructorParameters<typeof Follower>[2];

/** Placement's state at any position, folded afresh from its snapshot or from the start of the log. */
export class PlacementHistory {
  private last: Promise<unknown> = Promise.resolve();

  constructor(private readonly sources: Sources) {}

  /**
   * Lends `use` a state of its own, at a position or at the end of the log. Callers take turns, since each state may
   * be as large as the leader's.
   */
  at<Result>(
    position: number | undefined,
    use: (folded: Folded<PlacementState>) => Result,
    decider: Decider<PlacementState> = placement,
  ): Promise<Result> {
    const result = this.last.then(async () => {
      const head = await this.sources.log.head();
      const follower = new Follower(decider, head.logId, this.sources);
      await follower.restore(position ?? head.position);
      await follower.catchUp(position ?? head.position);
      return use(follower.folded);
    });
    this.last = result.catch(() => undefined);
    return result;
  }
}
