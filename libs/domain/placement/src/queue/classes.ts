import { runtimesOf } from '@berth/contracts';
import { canonicalJson } from '../same-json';
import type { State } from '../state';
import { kindOf } from '../workloads/kinds';
import type { Workload } from '../workloads/workload';
import { moveToClass } from './waits';

/** Only the first of a class is tried or may reserve, so a workload that can be stuck for reasons of its own has none. */
function queuesAlone(workload: Workload): boolean {
  const mayMeetItsLimit = workload.spec.template.maxPerNode !== undefined && workload.runs.size > 0;
  return mayMeetItsLimit || kindOf(workload).queuesAlone(workload);
}

/** Names a workload's equivalence class. */
export function classKeyOf(workload: Workload): string {
  if (queuesAlone(workload)) return workload.key;
  const { launch, size, gpu, nodeLabels } = workload.spec.template;
  return canonicalJson([
    size,
    gpu,
    nodeLabels,
    runtimesOf(launch),
    launch.port,
    kindOf(workload).sizeClassOf?.(workload),
  ]);
}

/** Call it when one of a workload's runs has begun or ended. */
export function reclassify(state: State, workload: Workload): void {
  const { key, waiting } = workload;
  if (waiting && queuesAlone(workload) !== (waiting.classKey === key))
    moveToClass(state, workload, classKeyOf(workload));
}
