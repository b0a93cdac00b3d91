import { groupBy } from '@berth/contracts';
import { percent } from '../amounts';
import { shares, type Resource } from '../load';
import { Hosts } from '../packing/hosts';
import type { Placed } from '../packing/place';
import { nodeOutages, zoneOutages, type FleetNode, type Outage } from './outages';
import { rescue, takeBack } from './rescue';

/** For trying every placement: the steps that all failures share, and the most that one may take. */
const ALL_STEPS = 20_000_000;
const MAX_STEPS = 200_000;

export interface Fullness {
  cpuPercent: number;
  memoryPercent: number;
}

export interface Move {
  app: string;
  count: number;
  to: string;
  /** The index of each GPU that each of the pods takes there. */
  gpus?: number[];
}

/** More pods of an app on one node than its spread limit allows. */
export interface Breach {
  app: string;
  node: string;
  count: number;
  limit: number;
}

export type Failure = { lost: string[]; zone?: string } & (
  | { absorbed: true; moves: Move[]; breaches: Breach[]; fullest: Fullness; average: Fullness }
  /** `certain` is false if there may be a placement that was not found. */
  | { absorbed: false; stranded: string; certain: boolean }
);
export type Unabsorbed = Extract<Failure, { absorbed: false }>;

export interface FailureCheck {
  survives: boolean;
  /** Whether only a sample of the sets of nodes was tried. */
  sampled: boolean;
  failures: Failure[];
}

export function isUnabsorbed(failure: Failure): failure is Unabsorbed {
  return !failure.absorbed;
}

/** Fails each zone, and each set of `survive` nodes, in turn. The nodes are left as they were found. */
export function checkFailures(
  nodes: readonly FleetNode[],
  survive: number,
  until: 'the end' | 'one fails',
): FailureCheck {
  const { outages: ofNodes, sampled } = nodeOutages(nodes, survive);
  const outages = [...zoneOutages(nodes), ...ofNodes];
  const hosts = new Hosts(nodes);
  const spares = nodes.filter(({ pods }) => pods.size === 0);
  const maxSteps = Math.min(MAX_STEPS, ALL_STEPS / outages.length);
  const gauges = { cpu: gaugeOf(nodes, 'cpuMillis'), memory: gaugeOf(nodes, 'memoryBytes') };

  const fail = ({ lost, zone }: Outage): Failure => {
    const outage = { lost: lost.map(({ name }) => name), zone };
    const result = rescue(lost, hosts, { spares, maxSteps });
    if (result.stranded) return { ...outage, absorbed: false, stranded: result.stranded.name, certain: result.certain };

    const placed = joined(result.placed);
    const [cpu, memory] = [gauges.cpu(lost, placed), gauges.memory(lost, placed)];
    const breaches = breachesOf(placed);
    const moves = placed.map(moveOf);
    takeBack(placed, hosts);
    return {
      ...outage,
      absorbed: true,
      moves,
      breaches,
      fullest: { cpuPercent: cpu.fullest, memoryPercent: memory.fullest },
      average: { cpuPercent: cpu.average, memoryPercent: memory.average },
    };
  };

  const failures: Failure[] = [];
  for (const outage of outages) {
    for (const node of outage.lost) hosts.close(node);
    const failure = fail(outage);
    for (const node of outage.lost) hosts.open(node);
    failures.push(failure);
    if (!failure.absorbed && until === 'one fails') break;
  }
  return { survives: !failures.some(isUnabsorbed), sampled, failures };
}

function joined(placed: readonly Placed<FleetNode>[]): Placed<FleetNode>[] {
  return Array.from(groupBy(placed, ({ host, app }) => `${host.name} ${app.name}`).values(), (alike) => ({
    ...alike[0],
    count: alike.reduce((total, { count }) => total + count, 0),
  }));
}

function moveOf({ app, count, host }: Placed<FleetNode>): Move {
  const move = { app: app.name, count, to: host.name };
  return app.gpu ? { ...move, gpus: host.seats.get(app)?.slice(-count * app.gpu.count) } : move;
}

function breachesOf(placed: readonly Placed<FleetNode>[]): Breach[] {
  return placed
    .map(({ app, host }) => ({ app: app.name, node: host.name, count: host.pods.get(app) ?? 0, limit: app.maxPerNode }))
    .filter(({ count, limit }) => count > limit);
}

type Gauge = (lost: readonly FleetNode[], placed: readonly Placed<FleetNode>[]) => { fullest: number; average: number };

/** Reads how full the rest are while a rescue is in place, without looking at the nodes that it left alone. */
function gaugeOf(nodes: readonly FleetNode[], resource: Resource): Gauge {
  const shareOn = ({ used, capacity }: FleetNode): number => shares(used, capacity)[resource];
  const total = (some: readonly FleetNode[], part: 'used' | 'capacity'): number =>
    some.reduce((amount, node) => amount + node[part][resource], 0);
  const fullestFirst = nodes.toSorted((a, b) => shareOn(b) - shareOn(a));
  const [used, capacity] = [total(nodes, 'used'), total(nodes, 'capacity')];

  return (lost, placed) => {
    const gone = new Set(lost);
    const fullestBefore = fullestFirst.find((node) => !gone.has(node));
    const fullest = placed.reduce(
      (most, { host }) => Math.max(most, shareOn(host)),
      fullestBefore ? shareOn(fullestBefore) : 0,
    );
    const moved = placed.reduce((amount, { app, count }) => amount + count * app.request[resource], 0);
    const average = (used - total(lost, 'used') + moved) / Math.max(capacity - total(lost, 'capacity'), 1);
    return { fullest: percent(fullest), average: percent(average) };
  };
}
