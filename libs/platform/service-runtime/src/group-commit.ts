import { setImmediate as nextTurn } from 'node:timers/promises';

/** Commits together whatever arrived during the last commit. There is no timer, so a lone item never waits. */
export class GroupCommit<Item> {
  private next: { items: Item[]; committed: Promise<void> } | undefined;
  private last: Promise<unknown> = Promise.resolve();

  constructor(private readonly commit: (items: Item[]) => Promise<void>) {}

  /** Settles as the commit of the item's group does. */
  add(item: Item): Promise<void> {
    if (!this.next) {
      const items: Item[] = [];
      const committed = this.last.then(async () => {
        // Lets the other messages of the same network read join.
        await nextTurn();
        this.next = undefined;
        await this.commit(items);
      });
      this.next = { items, committed };
      this.last = committed.catch(() => undefined);
    }
    this.next.items.push(item);
    return this.next.committed;
  }
}
