import { allPods, loadOfPods, type App } from '../demand';
import { fits, peak, plus, RESOURCES, sum, type Load, type Resource } from '../load';
import { largestFirst } from './greedy';

const MAX_PARTS = 10;
const MAX_RIVALS = 300;

/** No packing of these apps has fewer nodes. */
export function lowerBound(apps: readonly App[], room: Load): number {
  const total = loadOfPods(allPods(apps));
  const limited = RESOURCES.filter((resource) => total[resource] > room[resource]);
  return Math.max(
    apps.reduce((most, app) => Math.max(most, nodesToSpread(app)), 0),
    ...limited.map((resource) => Math.ceil(total[resource] / room[resource])),
    ...limited.map((resource) => byParts(apps, resource, room[resource])),
    ...[sum, peak].map((measure) => byRivals(apps, room, measure)),
  );
}

function nodesToSpread({ count, maxPerNode }: App): number {
  return Math.max(1, Math.ceil(count / maxPerNode));
}

/**
 * Cut a node into k + 1 equal parts, and count for each pod the parts that it more than covers. No node holds more than
 * k of those: with k = 1, no two pods above half a node share one.
 */
function byParts(apps: readonly App[], resource: Resource, capacity: number): number {
  let bound = 0;
  for (let k = 1; k <= MAX_PARTS && Number.isSafeInteger(capacity * (k + 1)); k++) {
    const partsOf = (amount: number): number => Math.max(0, Math.ceil((amount * (k + 1)) / capacity) - 1);
    const parts = apps.reduce((total, { request, count }) => total + count * partsOf(request[resource]), 0);
    bound = Math.max(bound, Math.ceil(parts / k));
  }
  return bound;
}

/** Pods of which no two fit together need a node each, whichever resource keeps each pair apart. */
function byRivals(apps: readonly App[], room: Load, measure: (shares: Load) => number): number {
  const clash = (a: App, b: App): boolean => !fits(plus(a.request, b.request), room);
  const rivals: App[] = [];
  for (const app of largestFirst(apps, room, measure)) {
    if (rivals.length < MAX_RIVALS && rivals.every((rival) => clash(app, rival))) rivals.push(app);
  }
  return rivals.reduce((nodes, app) => nodes + (clash(app, app) ? app.count : nodesToSpread(app)), 0);
}
