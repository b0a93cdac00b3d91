import type { ServiceName } from '@berth/contracts';
import { beginFold, foldEvent, type Decider, type FoldableEvent, type Folded } from '@berth/decider';
import type { History } from './history';

/** How far a fold stays behind the reader. Batches are seldom decided from further back than one append. */
const TRAIL_EVENTS = 10_000;

/**
 * The deciders' states, kept some way behind a reader of the log. The log has a batch only after the position that it
 * was decided from, with other events in between, so a fold that kept up would be too far on to compute it again.
 *
 * A decider folds nothing until its state is first asked for. Of a service's versions, only the one that was asked for
 * last goes on following, so an old version is not shown the events of later releases.
 */
export class TrailingFolds {
  private readonly folds = new Map<Decider<unknown>, Folded<unknown>>();
  private readonly following = new Map<ServiceName, Decider<unknown>>();
  /** The events that have been offered since the position `recentAfter`. */
  private recent: FoldableEvent[] = [];
  private recentAfter = 0;

  constructor(
    private readonly history: History,
    private readonly trail = TRAIL_EVENTS,
  ) {}

  offer(event: FoldableEvent): void {
    this.recent.push(event);
    if (this.recent.length < 2 * this.trail) return;
    const through = this.recentAfter + this.trail;
    for (const decider of this.following.values()) this.foldRecent(decider, this.foldOf(decider), through);
    this.recent = this.recent.slice(this.trail);
    this.recentAfter = through;
  }

  /** A decider's state at a position that has been offered. One that its fold has passed is folded from the start. */
  async stateAt(decider: Decider<unknown>, position: number): Promise<unknown> {
    const folded = this.foldOf(decider);
    await this.foldHistory(decider, folded, this.recentAfter);
    this.following.set(decider.name, decider);
    if (position >= folded.position) {
      this.foldRecent(decider, folded, position);
      return folded.state;
    }
    const afresh = beginFold(decider);
    await this.foldHistory(decider, afresh, position);
    return afresh.state;
  }

  private foldOf(decider: Decider<unknown>): Folded<unknown> {
    const folded = this.folds.get(decider) ?? beginFold(decider);
    this.folds.set(decider, folded);
    return folded;
  }

  private foldRecent(decider: Decider<unknown>, folded: Folded<unknown>, through: number): void {
    const events = this.recent.slice(folded.position - this.recentAfter, through - this.recentAfter);
    for (const event of events) foldEvent(decider, folded, event);
  }

  private async foldHistory(decider: Decider<unknown>, folded: Folded<unknown>, through: number): Promise<void> {
    if (folded.position >= through) return;
    for await (const page of this.history()) {
      for (const event of page) {
        if (event.position > folded.position) foldEvent(decider, folded, event);
        if (event.position >= through) return;
      }
    }
  }
}
