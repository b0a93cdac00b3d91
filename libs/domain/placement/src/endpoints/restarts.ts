import { compareText, restartsOnChange } from '@berth/contracts';
import type { View } from '@berth/decider';
import type { Run, StopReason } from '../runs/run';
import type { StateView } from '../state';
import type { Workload } from '../workloads/workload';
import { firstMissing, followedService, versionsOf } from './endpoints';

/** Whether a restart of `service` leads to one of `name`, and so back to its own, for ever. */
function isInCircle(state: StateView, service: View<Workload>, name: string): boolean {
  const reached = new Set([name]);
  for (const next of reached) {
    const follows = followedService(state, service.team, next)?.follows ?? {};
    for (const [further, how] of Object.entries(follows)) if (restartsOnChange(how)) reached.add(further);
  }
  return reached.has(service.name);
}

/**
 * Adds the replicas that were started with other endpoints than there are now. Each index takes one step at a time, so
 * that it gets on while the endpoints keep changing. None is replaced while its replacement could not start.
 */
export function addStaleEndpoints(
  state: StateView,
  service: View<Workload>,
  active: readonly View<Run>[],
  outdated: Map<View<Run>, StopReason>,
): void {
  const { follows, team } = service;
  if (!follows || firstMissing(state, service, follows) !== undefined) return;
  const versions = Object.entries(versionsOf(state, team, follows))
    .filter(([name]) => !isInCircle(state, service, name))
    .sort(([a], [b]) => compareText(a, b));
  const seen = new Set<number>();
  for (const run of active.toSorted((a, b) => a.position - b.position)) {
    if (seen.has(run.index)) continue;
    seen.add(run.index);
    if (outdated.has(run) || run.startedAtMs === undefined) continue;
    const [name] = versions.find(([each, version]) => (run.endpointVersions?.[each] ?? version) !== version) ?? [];
    if (name !== undefined)
      outdated.set(run, { code: 'endpointsChanged', message: `The endpoints of ${name} have changed.`, service: name });
  }
}
