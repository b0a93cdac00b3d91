import type { View } from '@berth/decider';
import { runsOf } from '../runs/run';
import type { StateView } from '../state';
import { kindOf, kinds } from '../workloads/kinds';
import { aboutWorkload, profileOf, type Workload, type WorkloadRef } from '../workloads/workload';

/** Whether a workload names the profile, starts its runs from an earlier revision that does, or still has such a run. */
function uses(state: StateView, workload: View<Workload>, profile: string): boolean {
  return (
    profileOf(workload.spec.template) === profile ||
    kindOf(workload).specOf(state, workload).profile === profile ||
    runsOf(state, workload.runs).some((run) => run.profile === profile && !run.stop)
  );
}

/** The unfinished workloads that would lack a size for their runs if the profile were deleted. */
export function profileUsers(state: StateView, profile: string): WorkloadRef[] {
  const names = new Set(Array.from(state.workloads.values(), ({ name }) => name));
  return kinds
    .flatMap((kind) => [...names].flatMap((name) => kind.named(state, name)))
    .filter((workload) => !workload.deleted && uses(state, workload, profile))
    .map(aboutWorkload);
}
