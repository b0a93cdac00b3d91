/** Notices a queue that does not move, from the item that is at its front each time that somebody looks. */
export class Stall {
  private front: { item: number; sinceMs: number } | undefined;

  /** How long this item has been seen at the front. An empty queue has none, and gives 0. */
  lastedMs(item: number | undefined): number {
    const nowMs = performance.now();
    if (item !== this.front?.item) this.front = item === undefined ? undefined : { item, sinceMs: nowMs };
    return this.front ? nowMs - this.front.sinceMs : 0;
  }
}
