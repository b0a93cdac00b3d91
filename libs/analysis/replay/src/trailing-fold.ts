import { beginFold, foldEvent, type Decider, type FoldableEvent, type Folded } from '@berth/decider';
import type { History } from './history';

/** How far a fold stays behind the reader. Batches are seldom decided from further back than one append. */
const TRAIL_EVENTS = 10_000;

/**
 * A decider's state, kept some way behind the reader. The log has a batch only after the position that it was decided
 * from, with other events in between, so a fold that kept up would always be too far on to compute it again.
 */
export class TrailingFold<State> {
  private readonly folded: Folded<State>;
  private unfolded: FoldableEvent[] = [];

  constructor(
    private readonly decider: Decider<State>,
    private readonly history: History,
    private readonly trail = TRAIL_EVENTS,
  ) {
    this.folded = beginFold(decider);
  }

  offer(event: FoldableEvent): void {
    this.unfolded.push(event);
    if (this.unfolded.length >= 2 * this.trail) this.foldThrough(event.position - this.trail);
  }

  /** The state at a position that has been offered. One further back than the trail is folded from the start. */
  async at(position: number): Promise<State> {
    if (position < this.folded.position) return this.foldAfresh(position);
    this.foldThrough(position);
    return this.folded.state;
  }

  private foldThrough(position: number): void {
    const count = position - this.folded.position;
    for (const event of this.unfolded.slice(0, count)) foldEvent(this.decider, this.folded, event);
    this.unfolded = this.unfolded.slice(count);
  }

  private async foldAfresh(position: number): Promise<State> {
    const folded = beginFold(this.decider);
    for await (const page of this.history()) {
      for (const event of page) {
        if (event.position > position) return folded.state;
        foldEvent(this.decider, folded, event);
      }
    }
    return folded.state;
  }
}
