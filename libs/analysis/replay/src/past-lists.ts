import { compareText, HOUR_MS, InputError, type ServiceName, type Views } from '@berth/contracts';
import { beginFold, foldEvent, freesName, readModelOwners, type FoldableEvent, type Touched } from '@berth/decider';
import { deciders, projections } from './deciders';
import type { History } from './history';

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
}

export interface PastLists {
  models: readonly Model[];
  /** Leaves out items as they are found. It must judge by fields that never change. */
  keep?: (view: Views[Model]) => boolean;
}

/** Folds an event, and names the items that it changed. */
type Projector = (event: FoldableEvent) => Touched[];

function projector(service: ServiceName): Projector {
  const [decider, project] = [deciders[service], projections[service]];
  const folded = beginFold(decider);
  return (event) => {
    foldEvent(decider, folded, event);
    return project(folded.state, event);
  };
}

/** One read model, kept in memory by the rules by which its service keeps the table. */
class PastList {
  private readonly drawn = new Map<string, PastItem & { expiresAtMs?: number }>();
  private readonly touched = new Map<string, { position: number; item: Touched }>();
  /** The touched items that have finished. They are drawn early, since each holds on to a piece of old state. */
  private readonly finished = new Set<string>();

  constructor(
    private readonly model: Model,
    private readonly keep: PastLists['keep'],
  ) {}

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

/** The read models as they stood after the last event of `history`, oldest item first. */
export async function listsAfter(history: History, { models, keep }: PastLists): Promise<Map<Model, PastItem[]>> {
  const lists = new Map(models.map((model) => [model, new PastList(model, keep)]));
  const projectors = [...new Set(models.map((model) => readModelOwners[model]))].map(projector);
  let [timeMs, prunedAtMs] = [0, 0];
  for await (const page of history()) {
    for (const event of page) {
      timeMs = event.timeMs;
      for (const project of projectors) {
        for (const item of project(event)) lists.get(item.model)?.touch(item, event);
      }
    }
    if (timeMs - prunedAtMs >= HOUR_MS) {
      prunedAtMs = timeMs;
      for (const list of lists.values()) list.prune(timeMs);
    }
    for (const list of lists.values()) list.drawFinished();
  }
  return new Map(Array.from(lists, ([model, list]) => [model, list.items(timeMs)]));
}
