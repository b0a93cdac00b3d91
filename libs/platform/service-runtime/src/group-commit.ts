import { setImmediate as nextTurn } from 'node:timers/promises';

/** Commits together whatever arrived during the last commit. There is no timer, so a lone item never waits. */
export class GroupCommit<Item> {
  private forming: { items: Item[]; committed: Promise<void> } | undefined;
  private last: Promise<unknown> = Promise.resolve();

  constructor(private readonly commit: (items: Item[]) => Promise<void>) {}

  /** Settles as the commit of the item's group does. */
  add(item: Item): Promise<void> {
    if (!this.forming) {
      const items: Item[] = [];
      const committed = this.last.then(async () => {
        // Lets the other messages of the same network read join.
        await nextTurn();
        this.forming = undefined;
        await this.commit(items);
      });
      this.forming = { items, committed };
      this.last = committed.catch(() => undefined);
    }
    this.forming.items.push(item);
    return this.forming.committed;
  }
}
