import type { View } from '@berth/decider';
import { jobKind } from './job';
import type { Kind } from './kind';
import { serviceKind } from './service';
import { kindNameIn, type KindName, type Workload, type WorkloadRef } from './workload';

const byName: Record<KindName, Kind<Workload>> = { service: serviceKind, job: jobKind };

export const kinds = Object.values(byName);

export function kindOf({ kind }: View<Workload>): Kind<Workload> {
  return byName[kind];
}

/** The kind of the workload that an event names, which may be gone by now. */
export function kindNamedBy(ref: WorkloadRef): Kind<Workload> {
  return byName[kindNameIn(ref)];
}
