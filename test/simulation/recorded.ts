import type { FoldableEvent } from '@berth/decider';
import type { History } from '@berth/replay';
import { World } from './world';

/** The log of a world with faults, which then heals. */
export function faultyHistory(seed: number): FoldableEvent[] {
  const world = new World(seed);
  for (let step = 0; step < 1500; step++) world.stepWithFaults();
  world.heal(2 * 60_000);
  return world.log.events;
}

/** Events as the database gives them back: in pages, as copies, and with their keys in another order. */
export function stored(events: readonly FoldableEvent[]): History {
  const reversed = (_: string, value: unknown) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).reverse()) : value;
  const text = JSON.stringify(events, reversed);
  return async function* () {
    const copies = JSON.parse(text);
    for (let start = 0; start < copies.length; start += 100) yield copies.slice(start, start + 100);
  };
}
