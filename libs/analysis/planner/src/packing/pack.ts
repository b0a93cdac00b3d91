import { compareText, groupBy } from '@berth/contracts';
import { addPods, allPods, totalCount, type App, type Pods } from '../demand';
import { loadKey, type Load } from '../load';
import { placeExhaustively } from './exhaustive';
import { greedyPackings, largestFirst } from './greedy';
import { lowerBound } from './lower-bound';
import { squeeze } from './squeeze';

const EXHAUSTIVE = { maxPods: 24, maxSteps: 500_000 };

/** The moves that the search may evaluate: 36 million from 60 to 18,000 pods, fewer below, and more in step above. */
function budgetFor(podCount: number): number {
  return Math.max(Math.min(10_000 * podCount ** 2, 36_000_000), 2000 * podCount);
}

export interface Packing<Node = Pods> {
  nodes: Node[];
  lowerBound: number;
}

export interface PackingProgress {
  nodes: number;
  lowerBound: number;
  /** How much of its budget the search has spent, from 0 to 1. */
  share: number;
}

/** Puts every pod on as few nodes as it can. Each pod must fit an empty node. GPUs count only by their total. */
export function pack(apps: readonly App[], room: Load, report?: (progress: PackingProgress) => void): Packing {
  const shapes = shapesOf(apps);
  const packing = packShapes([...shapes.keys()], room, report);
  return { ...packing, nodes: nameApps(packing.nodes, shapes) };
}

function packShapes(shapes: App[], room: Load, report?: (progress: PackingProgress) => void): Packing {
  const bound = lowerBound(shapes, room);
  let nodes: Pods[] = [];
  for (const packing of greedyPackings(shapes, room)) {
    if (nodes.length === 0 || packing.length < nodes.length) nodes = packing;
    if (nodes.length === bound) return { nodes, lowerBound: bound };
    report?.({ nodes: nodes.length, lowerBound: bound, share: 0 });
  }

  const podCount = totalCount(shapes);
  while (podCount <= EXHAUSTIVE.maxPods && nodes.length > bound) {
    const vacancies = nodes.slice(1).map(() => ({ free: room, sort: '' }));
    const tighter = placeExhaustively(allPods(largestFirst(shapes, room)), vacancies, EXHAUSTIVE);
    if (tighter === 'impossible') return { nodes, lowerBound: nodes.length };
    if (tighter === 'unknown') break;
    nodes = tighter.filter(({ size }) => size > 0);
  }

  nodes = squeeze(nodes, room, {
    target: bound,
    budget: budgetFor(podCount),
    report: (count, share) => report?.({ nodes: count, lowerBound: bound, share }),
  });
  return { nodes, lowerBound: bound };
}

/** Whether more than its size decides where its pods can go. */
export function isRestricted({ maxPerNode, count, apart }: App): boolean {
  return maxPerNode < count || apart !== undefined;
}

/** To the search, apps of one size are one app, unless a spread limit or a mark sets them apart. Sizes alone set the order. */
function shapesOf(apps: readonly App[]): Map<App, App[]> {
  const keyOf = (app: App): string =>
    isRestricted(app) ? `${loadKey(app.request)} ${app.count} ${app.maxPerNode} ${app.name}` : loadKey(app.request);
  const groups = [...groupBy(apps, keyOf)].sort(([a], [b]) => compareText(a, b));
  return new Map(
    groups.map(([, alike]) => {
      const [{ name, request, maxPerNode, apart }] = alike;
      return [
        { name, request, count: totalCount(alike), maxPerNode: isRestricted(alike[0]) ? maxPerNode : Infinity, apart },
        alike,
      ];
    }),
  );
}

/** Deals each shape's places out to its apps. */
function nameApps(nodes: readonly Pods[], shapes: Map<App, App[]>): Pods[] {
  const podsOf = (apps: App[]): App[] => apps.flatMap((app) => Array.from({ length: app.count }, () => app));
  const undealt = new Map([...shapes].map(([shape, apps]) => [shape, podsOf(apps).reverse()]));
  return nodes.map((node) => {
    const pods = new Map<App, number>();
    for (const [shape, count] of node)
      for (const app of undealt.get(shape)?.splice(-count) ?? []) addPods(pods, app, 1);
    return pods;
  });
}
