import { runtimesOf } from '@berth/contracts';
import { canonicalJson } from '../same-json';
import type { Moment, State } from '../state';
import { kindOf } from '../workloads/kinds';
import type { Workload } from '../workloads/workload';
import type { Wait } from './queue';
import { moveToClass } from './waits';

/** Only the first of a class is tried or may reserve, so a workload that can be stuck for reasons of its own has none. */
function queuesAlone(workload: Workload): boolean {
  const mayMeetItsLimit = workload.spec.template.maxPerNode !== undefined && workload.runs.size > 0;
  return mayMeetItsLimit || kindOf(workload).queuesAlone(workload);
}

/** Names a workload's equivalence class and its size group. */
export function keysOf(workload: Workload): Pick<Wait, 'classKey' | 'groupKey'> {
  const kind = kindOf(workload);
  const { launch, size, gpu, nodeLabels } = workload.spec.template;
  const needs = canonicalJson([gpu, nodeLabels, runtimesOf(launch), launch.port]);
  // Lasting runs may be replaced in their own room, which no look at the free room would show.
  const groupKey = kind.lasting && kind.queuesAlone(workload) ? undefined : needs;
  if (queuesAlone(workload)) return { classKey: workload.key, groupKey };
  return { classKey: needs + canonicalJson([size, kind.sizeClassOf?.(workload)]), groupKey };
}

/** Call it when one of a workload's runs has begun or ended. */
export function reclassify(state: State, workload: Workload, moment: Moment): void {
  const { key, waiting } = workload;
  if (waiting && queuesAlone(workload) !== (waiting.classKey === key))
    moveToClass(state, workload, keysOf(workload), moment);
}
