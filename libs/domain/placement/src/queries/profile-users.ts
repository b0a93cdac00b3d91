import type { View } from '@berth/decider';
import { runsOf } from '../runs/run';
import type { StateView } from '../state';
import { kindOf, kinds } from '../workloads/kinds';
import { aboutWorkload, profileOf, type Workload, type WorkloadRef } from '../workloads/workload';

/** Whether a workload names the profile, may go back to an earlier revision that does, or still has such a run. */
function uses(state: StateView, workload: View<Workload>, profile: string, nowMs: number): boolean {
  const fallback = kindOf(workload).fallbackOf?.(state, workload, nowMs);
  return (
    profileOf(workload.spec.template) === profile ||
    (fallback !== undefined && profileOf(fallback) === profile) ||
    runsOf(state, workload.runs).some((run) => run.profile === profile && !run.stop)
  );
}

/** The unfinished workloads that would lack a size for their runs if the profile were deleted. */
export function profileUsers(state: StateView, profile: string, nowMs: number): WorkloadRef[] {
  const names = new Set(Array.from(state.workloads.values(), ({ name }) => name));
  return kinds
    .flatMap((kind) => [...names].flatMap((name) => kind.named(state, name)))
    .filter((workload) => !workload.deleted && uses(state, workload, profile, nowMs))
    .map(aboutWorkload);
}
