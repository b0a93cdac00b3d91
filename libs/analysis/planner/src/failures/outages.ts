import { groupBy } from '@berth/contracts';
import { peak, RESOURCES, shares } from '../load';
import type { Host } from '../packing/hosts';
import { fixedRandom } from '../random';

/** Past either of these, sets of nodes are sampled. */
const MAX_SETS = 5000;
const MAX_MOVED_PODS = 250_000;
const MIN_SETS = 20;

export interface FleetNode extends Host {
  name: string;
  zone?: string;
}

/** Nodes that fail together. */
export interface Outage {
  lost: FleetNode[];
  zone?: string;
}

export function zoneOutages(nodes: readonly FleetNode[]): Outage[] {
  const zoned = nodes.filter(({ zone }) => zone !== undefined);
  return [...groupBy(zoned, ({ zone = '' }) => zone)].map(([zone, lost]) => ({ lost, zone }));
}

/** Every set of `size` nodes or, where there are too many, the likeliest worst and a fixed random sample. */
export function nodeOutages(nodes: readonly FleetNode[], size: number): { outages: Outage[]; sampled: boolean } {
  const lostCount = Math.min(size, nodes.length);
  if (lostCount === 0) return { outages: [], sampled: false };
  const podsPerSet = (lostCount * nodes.reduce((pods, { used }) => pods + used.pods, 0)) / nodes.length;
  const maxSets = Math.max(MIN_SETS, Math.min(MAX_SETS, Math.floor(MAX_MOVED_PODS / podsPerSet)));
  const sampled = size > 1 && choices(nodes.length, lostCount) > maxSets;
  const sets = sampled ? sample(nodes, lostCount, maxSets) : [...everySet(nodes, lostCount)];
  return { outages: sets.map((lost) => ({ lost })), sampled };
}

function choices(total: number, size: number): number {
  let ways = 1;
  for (let taken = 0; taken < size; taken++) ways = (ways * (total - taken)) / (taken + 1);
  return ways;
}

function* everySet(nodes: readonly FleetNode[], size: number, from = 0): Generator<FleetNode[]> {
  if (size === 0) yield [];
  for (let index = from; size > 0 && index <= nodes.length - size; index++) {
    for (const rest of everySet(nodes, size - 1, index + 1)) yield nodes.slice(index, index + 1).concat(rest);
  }
}

function sample(nodes: readonly FleetNode[], size: number, wanted: number): FleetNode[][] {
  const sets = new Map<string, FleetNode[]>();
  const add = (indexes: number[]): void => {
    const lost = indexes.sort((a, b) => a - b).flatMap((index) => nodes[index] ?? []);
    sets.set(indexes.join(), lost);
  };

  // The nodes that hurt most to lose are those with most to move, and those with most room for the others' pods.
  const ranked = (measure: (node: FleetNode) => number): number[] =>
    nodes
      .map((node, index) => ({ index, figure: measure(node) }))
      .sort((a, b) => b.figure - a.figure)
      .map(({ index }) => index);
  const largestPod = ({ pods, capacity }: FleetNode): number =>
    [...pods.keys()].reduce((most, { request }) => Math.max(most, peak(shares(request, capacity))), 0);
  const roomiest = ranked(({ used, capacity }) => -peak(shares(used, capacity)));
  for (const burdened of [ranked(largestPod), ...RESOURCES.map((resource) => ranked(({ used }) => used[resource]))]) {
    for (const roomy of [0, size - 1]) add([...new Set([...roomiest.slice(0, roomy), ...burdened])].slice(0, size));
  }

  const random = fixedRandom();
  while (sets.size < wanted) {
    const indexes = new Set<number>();
    while (indexes.size < size) indexes.add(random.below(nodes.length));
    add([...indexes]);
  }
  return [...sets.values()];
}
