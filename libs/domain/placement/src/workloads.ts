import type { Resources, RunTemplate } from '@berth/contracts';
import { setTimer } from '@berth/decider';
import { noteWorkload } from './attention';
import { indexLabels } from './indexing';
import { leaveQueue } from './queue';
import { countRequests } from './search/mix';
import type { Moment, State, Workload } from './state';

export function profileOf({ size }: RunTemplate): string | undefined {
  return 'profile' in size ? size.profile : undefined;
}

/** The limits that a new run gets. Undefined while its profile does not exist. */
export function limitsOf(state: State, { size }: RunTemplate): Resources | undefined {
  const limits = 'profile' in size ? state.profiles.get(size.profile)?.size : size;
  return limits && { cpuMillis: limits.cpuMillis, memoryBytes: limits.memoryBytes };
}

export function aboutWorkload(workload: Workload): { workload: string; job?: string } {
  return workload.kind === 'job' ? { workload: workload.name, job: workload.id } : { workload: workload.name };
}

/** Takes note of a new or changed workload that wants `runs` more runs. */
export function admit(state: State, workload: Workload, runs: number, moment: Moment): void {
  const { template } = workload.spec;
  const { nodeLabels, spreadBy, gpu } = template;
  state.workloads.set(workload.key, workload);
  indexLabels(state, { ...nodeLabels, ...(spreadBy !== undefined && { [spreadBy]: '' }) }, moment);
  const limits = limitsOf(state, template);
  if (limits) countRequests(state.demand, { ...limits, gpu }, runs);
  noteWorkload(state, workload.key, moment);
}

export function retire(state: State, workload: Workload, afterMs: number, moment: Moment): void {
  leaveQueue(state, workload, moment);
  if (afterMs > 0) setTimer(state.expiries.workloads, { key: workload.key, atMs: moment.timeMs + afterMs });
  else state.workloads.delete(workload.key);
}
