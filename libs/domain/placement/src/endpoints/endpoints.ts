import {
  addressOfNode,
  endpointsAsVariable,
  formatEndpoint,
  hashText,
  MAX_TOLD,
  restartsOnChange,
  type Assignment,
  type EndpointsAnswer,
  type EndpointsRequest,
  type FollowedServices,
  type HostAndPort,
} from '@berth/contracts';
import type { View } from '@berth/decider';
import type { Ask } from '../cycle/ask';
import type { WaitReason } from '../queue/queue';
import { runOn, runsOf, type Run } from '../runs/run';
import type { StateView } from '../state';
import { workloadKey, type Workload } from '../workloads/workload';

/* This folder tells runs where the replicas of other services listen, and holds them back until one does. */

/** A team's work finds only that team's services. */
export function followedService(state: StateView, team: string, name: string): View<Workload> | undefined {
  const service = state.workloads.get(workloadKey({ workload: name }));
  return service?.team === team ? service : undefined;
}

function portOf({ startedAtMs, stop, port, booked }: View<Run>): number | undefined {
  return startedAtMs === undefined || stop ? undefined : (port ?? booked.port);
}

/** By index. The API lists the same endpoints, from the same events. */
function endpointsOf(state: StateView, team: string, name: string): HostAndPort[] {
  return runsOf(state, followedService(state, team, name)?.runs ?? [])
    .sort((a, b) => a.index - b.index || a.position - b.position)
    .flatMap((run) => {
      const port = run.team === team ? portOf(run) : undefined;
      return port === undefined ? [] : { address: addressOfNode(run.node, state.nodes.get(run.node)?.telemetry), port };
    })
    .slice(0, MAX_TOLD);
}

function hasEndpoint(state: StateView, team: string, name: string): boolean {
  for (const id of followedService(state, team, name)?.runs ?? []) {
    const run = state.runs.get(id);
    if (run?.team === team && portOf(run) !== undefined) return true;
  }
  return false;
}

/** The first service that it needs and that has no endpoint. A service that follows itself would wait for ever. */
export function firstMissing(
  state: StateView,
  { team, key }: View<Workload>,
  followed: FollowedServices,
): string | undefined {
  return Object.keys(followed)
    .sort()
    .find(
      (name) => !followed[name]?.optional && workloadKey({ workload: name }) !== key && !hasEndpoint(state, team, name),
    );
}

/** A gate. */
export function hasEndpoints({ spec }: Ask, { state }: { state: StateView }): WaitReason | undefined {
  const followed = spec.template.launch.endpoints;
  const service = followed && firstMissing(state, spec.workload, followed);
  if (service === undefined) return undefined;
  const message = `It starts once team ${spec.team} has a service ${service} with a port and a healthy replica.`;
  return { code: 'noEndpoints', message, service };
}

/** For each service whose changes restart the run: a number that stands for its present addresses and ports. */
export function versionsOf(state: StateView, team: string, followed: FollowedServices): Record<string, number> {
  const versions = Object.entries(followed)
    .filter(([, how]) => restartsOnChange(how))
    .map(([name]) => {
      const texts = endpointsOf(state, team, name).map((endpoint) => formatEndpoint(endpoint));
      return [name, hashText(texts.sort().join()) >>> 0] as const;
    });
  return Object.fromEntries(versions);
}

/** What the assigns of work with `endpoints` have beyond its template. */
export function endpointsForAssign(
  state: StateView,
  team: string,
  { endpoints = {}, env }: { endpoints?: FollowedServices; env?: Readonly<Record<string, string>> },
): Pick<Assignment, 'env' | 'endpointVersions'> {
  const variables = Object.entries(endpoints).flatMap(([name, how]) =>
    how.env === undefined ? [] : [[how.env, endpointsAsVariable(endpointsOf(state, team, name), how)] as const],
  );
  return { env: { ...env, ...Object.fromEntries(variables) }, endpointVersions: versionsOf(state, team, endpoints) };
}

/** For an agent that keeps a run's file up to date. */
export function answerEndpoints(state: StateView, node: string, { runId, service }: EndpointsRequest): EndpointsAnswer {
  const run = runOn(state, node, runId);
  return run?.phase === 'open' ? { endpoints: endpointsOf(state, run.team, service) } : { error: 'notHeld' };
}
