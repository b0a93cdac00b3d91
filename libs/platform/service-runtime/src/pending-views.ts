import type { LogEvent } from '@berth/contracts';
import { freesName, type Touched } from '@berth/decider';
import type { ViewChange } from '@berth/event-log';

interface Pending {
  item: Touched;
  /** The positions of the first and last events that changed the item. Deleting the item unsets the first. */
  first: number | undefined;
  last: number;
}

function changeOf({ item: { model, key, expiresAtMs, view }, first, last }: Pending): ViewChange {
  return { model, key, expiresAtMs, position: first ?? last, view: view() };
}

/** The items of read models that have changed, and are yet to be written. One that changes often is drawn once. */
export class PendingViews {
  /** By model, and then by key: joining the two would make and hash a string for each event. */
  private readonly models = new Map<Touched['model'], Map<string, Pending>>();

  get size(): number {
    return [...this.models.values()].reduce((size, items) => size + items.size, 0);
  }

  note(item: Touched, { type, position }: LogEvent): void {
    let items = this.models.get(item.model);
    if (!items) this.models.set(item.model, (items = new Map<string, Pending>()));
    const gone = freesName(type) && !item.view();
    let pending = items.get(item.key);
    if (!pending) items.set(item.key, (pending = { item, first: position, last: position }));
    pending.item = item;
    pending.first = gone ? undefined : (pending.first ?? position);
    pending.last = position;
  }

  /** Every item, as it now stands. */
  draw(): ViewChange[] {
    return [...this.models.values()].flatMap((items) => Array.from(items.values(), changeOf));
  }

  /** Forgets the items that no event has touched after a position. */
  forget(through: number): void {
    for (const items of this.models.values()) {
      for (const [key, { last }] of items) if (last <= through) items.delete(key);
    }
  }

  /** Draws and forgets some of the items. */
  take(most: number, wanted: (item: Touched) => boolean): ViewChange[] {
    const changes: ViewChange[] = [];
    for (const items of this.models.values()) {
      for (const [key, pending] of items) {
        if (!wanted(pending.item)) continue;
        items.delete(key);
        if (changes.push(changeOf(pending)) === most) return changes;
      }
    }
    return changes;
  }
}
