import { compareText, InputError, type Views } from '@berth/contracts';
import { freesName, type FoldableEvent, type Touched } from '@berth/decider';

/** A list of the past is held in memory, so its size is bounded. */
const MAX_PAST_ITEMS = 500_000;

export type Model = keyof Views;

/** One row of a read model. Its view is JSON, which takes a fraction of the objects' memory. */
export interface PastItem {
  /** Of the event that first listed it. Lists are ordered by this and by `key`. */
  position: number;
  key: string;
  id: string;
  status: string;
  json: string;
  expiresAtMs?: number;
}

/** Leaves out items as they are found. It must judge by fields that never change. */
export type ItemFilter = (view: Views[Model]) => boolean;

/** One read model, kept in memory by the rules by which its service keeps the table. */
export class PastList {
  private readonly drawn: Map<string, PastItem>;
  private readonly touched = new Map<string, { position: number; item: Touched }>();
  /** The touched items that have finished. They are drawn early, since each holds on to a piece of old state. */
  private readonly finished = new Set<string>();

  constructor(
    private readonly model: Model,
    items: readonly PastItem[] = [],
    private readonly keep?: ItemFilter,
  ) {
    this.drawn = new Map(items.map((item) => [item.key, item]));
  }

  touch(item: Touched, { position, type }: FoldableEvent): void {
    const { key } = item;
    const first = (this.touched.get(key) ?? this.drawn.get(key))?.position;
    this.touched.set(key, { position: first ?? position, item });
    if (item.expiresAtMs !== undefined) this.finished.add(key);
    if (freesName(type)) this.draw(key);
  }

  drawFinished(): void {
    for (const key of this.finished) this.draw(key);
    this.finished.clear();
    if (this.drawn.size <= MAX_PAST_ITEMS) return;
    throw new InputError({
      problem: `The list of ${this.model} grows past the limit of ${MAX_PAST_ITEMS} items for a past moment.`,
      hint: 'Ask for one item, or filter by workload.',
    });
  }

  prune(timeMs: number): void {
    for (const [key, { expiresAtMs = Infinity }] of this.drawn) {
      if (expiresAtMs <= timeMs && !this.touched.has(key)) this.drawn.delete(key);
    }
  }

  items(timeMs: number): PastItem[] {
    for (const key of this.touched.keys()) this.draw(key);
    this.prune(timeMs);
    return [...this.drawn.values()].sort((a, b) => a.position - b.position || compareText(a.key, b.key));
  }

  private draw(key: string): void {
    const touched = this.touched.get(key);
    if (!touched) return;
    this.touched.delete(key);
    const { position, item } = touched;
    const view = item.view();
    if (view && this.keep?.(view) !== false) {
      const { id, status } = view;
      this.drawn.set(key, { position, key, id, status, json: JSON.stringify(view), expiresAtMs: item.expiresAtMs });
    } else {
      this.drawn.delete(key);
    }
  }
}
