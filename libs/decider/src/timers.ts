import { compareText } from '@berth/contracts';

export type Timer<Extra = unknown> = { key: string; atMs: number } & Extra;

/** One timer for each key, in a binary heap. Plain data, because it lives in snapshots. */
export interface Timers<Extra = unknown> {
  heap: Timer<Extra>[];
  slots: Map<string, number>;
}

export function newTimers<Extra = unknown>(): Timers<Extra> {
  return { heap: [], slots: new Map() };
}

export function setTimer<Extra>(timers: Timers<Extra>, timer: Timer<Extra>): void {
  sift(timers, timer, timers.slots.get(timer.key) ?? timers.heap.length);
}

export function clearTimer<Extra>(timers: Timers<Extra>, key: string): void {
  const slot = timers.slots.get(key);
  if (slot === undefined) return;
  timers.slots.delete(key);
  const last = timers.heap.pop();
  if (last && slot < timers.heap.length) sift(timers, last, slot);
}

export function nextDueMs({ heap }: { heap: readonly Timer[] }): number | undefined {
  return heap[0]?.atMs;
}

/** The timers due by `nowMs`, earliest first. Costs nothing for those that are not due, and removes none. */
export function dueBy<Due extends Timer>({ heap }: { heap: readonly Due[] }, nowMs: number): Due[] {
  const due: Due[] = [];
  const pending = [0];
  for (let slot = pending.pop(); slot !== undefined; slot = pending.pop()) {
    const timer = heap[slot];
    if (!timer || timer.atMs > nowMs) continue;
    due.push(timer);
    pending.push(2 * slot + 1, 2 * slot + 2);
  }
  return due.sort((a, b) => a.atMs - b.atMs || compareText(a.key, b.key));
}

/** Removes the timers due by `nowMs` and returns their keys, earliest first. For expiry inside `evolve`. */
export function takeDue<Extra>(timers: Timers<Extra>, nowMs: number): string[] {
  if ((nextDueMs(timers) ?? Infinity) > nowMs) return [];
  const keys = dueBy(timers, nowMs).map(({ key }) => key);
  for (const key of keys) clearTimer(timers, key);
  return keys;
}

/** Puts `timer` in the gap at `start`, moving it up or down to where it belongs. */
function sift<Extra>({ heap, slots }: Timers<Extra>, timer: Timer<Extra>, start: number): void {
  const atMsOf = (slot: number): number => heap[slot]?.atMs ?? Infinity;
  const put = (moved: Timer<Extra>, slot: number): void => {
    heap[slot] = moved;
    slots.set(moved.key, slot);
  };
  for (let gap = start; ;) {
    const parent = (gap - 1) >> 1;
    const child = atMsOf(2 * gap + 2) < atMsOf(2 * gap + 1) ? 2 * gap + 2 : 2 * gap + 1;
    const rising = gap > 0 && atMsOf(parent) > timer.atMs;
    const next = rising ? parent : child;
    const neighbour = heap[next];
    if (!neighbour || (!rising && neighbour.atMs >= timer.atMs)) {
      put(timer, gap);
      return;
    }
    put(neighbour, gap);
    gap = next;
  }
}
