import { setTimer } from '@berth/decider';
import { indexLabels } from '../fleet/indexing';
import { leaveQueue } from '../queue/waits';
import { markDirty } from '../queue/wakeups';
import { countRequests } from '../search/mix';
import type { Moment, State } from '../state';
import { limitsOf, type Workload } from './workload';

/** Takes note of a new or changed workload that wants `runs` more runs. */
export function admit(state: State, workload: Workload, runs: number, moment: Moment): void {
  const { template } = workload.spec;
  const { nodeLabels, spreadBy, gpu } = template;
  state.workloads.set(workload.key, workload);
  indexLabels(state, { ...nodeLabels, ...(spreadBy !== undefined && { [spreadBy]: '' }) }, moment);
  const limits = limitsOf(state, template);
  if (limits) countRequests(state.requestCounts, { ...limits, gpu }, runs);
  markDirty(state, workload.key, moment);
}

/** For a workload that will never want another run. It is forgotten `afterMs` later. */
export function retire(state: State, workload: Workload, afterMs: number, moment: Moment): void {
  leaveQueue(state, workload, moment);
  if (afterMs > 0) setTimer(state.expiries.workloads, { key: workload.key, atMs: moment.timeMs + afterMs });
  else state.workloads.delete(workload.key);
}
