import type { Demand } from './demand';
import type { Load } from './load';
import type { Plan } from './plan';

/* Shares no code with the search, so that one mistake cannot hide in both. */

const RESOURCES = ['cpuMillis', 'memoryBytes', 'diskBytes', 'pods'] as const;

type Counts = Map<string, number>;

/** What is wrong with a plan for this demand: nothing, if it is sound. For tests and benchmarks. */
export function flawsOf(plan: Plan, demand: Demand): string[] {
  if (!plan.fits) return plan.survives || plan.nodes.length > 0 ? ['a plan that does not fit claims too much'] : [];
  const flaws: string[] = [];
  const demands = (holds: boolean, flaw: string): void => {
    if (!holds) flaws.push(flaw);
  };
  const apps = new Map(demand.apps.map((app) => [app.name, app]));
  const nodes = new Map(plan.nodes.map(({ name, pods }) => [name, new Map(Object.entries(pods))]));
  const limitOf = (app: string): number => apps.get(app)?.maxPerNode ?? Infinity;

  const within = (pods: Counts, limit: Load, percent: number): boolean =>
    RESOURCES.every((resource) => {
      let used = demand.daemons.reduce((total, { request }) => total + BigInt(request[resource]), 0n);
      for (const [app, count] of pods) used += BigInt(count) * BigInt(apps.get(app)?.request[resource] ?? 0);
      const share = BigInt(Math.round(100 * (resource === 'pods' ? 100 : percent)));
      return limit[resource] === Infinity || used * 10_000n <= BigInt(limit[resource]) * share;
    });

  demands(nodes.size === plan.nodeCount, 'the count is not that of the nodes');
  demands(plan.nodeCount >= (plan.rules.nodes ?? plan.rules.minNodes), 'there are fewer nodes than the rules ask for');
  demands(!plan.survives || plan.lowerBound <= plan.nodeCount, 'the lower bound is above the count');
  const wanted = demand.apps.map(({ name, count }) => [name, count] as const);
  demands(same(tally([...nodes.values()].flatMap((pods) => [...pods])), tally(wanted)), 'not every pod is placed once');
  for (const [name, pods] of nodes) {
    demands(within(pods, plan.node.allocatable, plan.rules.fillPercent), `${name} is too full`);
    for (const [app, count] of pods) demands(count > 0 && count <= limitOf(app), `${name} has ${count} of ${app}`);
  }

  demands(plan.survives === plan.failures.every(({ absorbed }) => absorbed), 'survives is not what the failures say');
  demands(coversFailures(plan), 'some failure was not tried');
  for (const failure of plan.failures) {
    if (!failure.absorbed) continue;
    const lost = new Set(failure.lost);
    const loss = `the loss of ${failure.zone ?? failure.lost.join(', ')}`;
    const homeless = tally(failure.lost.flatMap((name) => [...(nodes.get(name) ?? [])]));
    demands(
      same(homeless, tally(failure.moves.map(({ app, count }) => [app, count]))),
      `${loss} moves other pods than it lost`,
    );

    const after = new Map<string, Counts>();
    for (const { app, count, to } of failure.moves) {
      demands(count > 0 && nodes.has(to) && !lost.has(to), `${loss} moves ${count} of ${app} to ${to}`);
      const pods = after.get(to) ?? new Map(nodes.get(to));
      after.set(to, pods.set(app, (pods.get(app) ?? 0) + count));
    }
    const breaches: Counts = new Map();
    for (const [name, pods] of after) {
      demands(within(pods, plan.node.allocatable, 100), `${loss} overfills ${name}`);
      for (const [app, count] of pods) if (count > limitOf(app)) breaches.set(`${name} ${app}`, count);
    }
    const reported = tally(failure.breaches.map(({ node, app, count }) => [`${node} ${app}`, count]));
    demands(same(breaches, reported), `${loss} misreports its breaches`);
  }
  return flaws;
}

function coversFailures({ nodes, failures, rules, sampled }: Plan): boolean {
  const keyOf = (names: string[]): string => names.toSorted().join();
  const tried = new Set(failures.map(({ lost }) => keyOf(lost)));
  const zones = new Set(nodes.map(({ zone }) => zone));
  const inZone = (zone?: string): string[] => nodes.filter((node) => node.zone === zone).map(({ name }) => name);
  const zonesTried =
    zones.size === Math.min(rules.zones ?? 1, nodes.length) &&
    [...zones].every((zone) => tried.has(keyOf(inZone(zone))));
  if (rules.zones !== undefined && !zonesTried) return false;
  if (rules.survive === 0) return true;

  const size = Math.min(rules.survive, nodes.length);
  const sets = new Set(failures.filter(({ lost }) => new Set(lost).size === size).map(({ lost }) => keyOf(lost)));
  const possible = nodes.slice(0, size).reduce((ways, _, taken) => (ways * (nodes.length - taken)) / (taken + 1), 1);
  return sampled ? size > 1 && sets.size > 0 : sets.size === possible;
}

function tally(entries: readonly (readonly [string, number])[]): Counts {
  const counts: Counts = new Map();
  for (const [key, count] of entries) counts.set(key, (counts.get(key) ?? 0) + count);
  return counts;
}

function same(a: Counts, b: Counts): boolean {
  return a.size === b.size && [...a].every(([key, count]) => b.get(key) === count);
}
