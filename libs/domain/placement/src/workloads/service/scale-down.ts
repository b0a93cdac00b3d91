import { compareText } from '@berth/contracts';
import type { View } from '@berth/decider';
import TinyQueue from 'tinyqueue';
import type { Run } from '../../runs/run';
import type { StateView } from '../../state';

/**
 * The `excess` replicas to stop: first those that are not running or sit on suspect nodes, then those that have to go
 * anyway, then those on the most loaded nodes, with loads counted again after each.
 */
export function chooseVictims(
  state: StateView,
  replicas: readonly View<Run>[],
  excess: number,
  isOutdated: (run: View<Run>) => boolean,
): View<Run>[] {
  const isDoubtful = (run: View<Run>): boolean =>
    run.startedAtMs === undefined || state.nodes.get(run.node)?.silentMs !== 0;
  const highestFirst = replicas.toSorted((a, b) => b.index - a.index);
  const victims = new Set([...highestFirst.filter(isDoubtful), ...highestFirst.filter(isOutdated)]);

  const hosts = new Map<string, { id: string; load: number; replicas: View<Run>[] }>();
  for (const run of highestFirst.toReversed()) {
    const host = hosts.get(run.node) ?? { id: run.node, load: state.nodes.get(run.node)?.runs.size ?? 0, replicas: [] };
    if (victims.has(run)) host.load -= 1;
    else host.replicas.push(run);
    hosts.set(run.node, host);
  }
  const lastIndex = (runs: View<Run>[]): number => runs.at(-1)?.index ?? -1;
  const mostLoaded = new TinyQueue(
    [...hosts.values()],
    (a, b) =>
      b.load - a.load ||
      b.replicas.length - a.replicas.length ||
      lastIndex(b.replicas) - lastIndex(a.replicas) ||
      compareText(a.id, b.id),
  );
  for (let host = mostLoaded.pop(); host && victims.size < excess; host = mostLoaded.pop()) {
    const victim = host.replicas.pop();
    if (!victim) continue;
    victims.add(victim);
    mostLoaded.push({ ...host, load: host.load - 1 });
  }
  return [...victims].slice(0, excess);
}
