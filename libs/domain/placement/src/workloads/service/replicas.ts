import type { View } from '@berth/decider';
import type { Start, Stop } from '../../cycle/ask';
import type { Run, StopReason } from '../../runs/run';
import type { StateView } from '../../state';
import { chooseVictims } from './scale-down';
import { isProven, type Service } from './service';

/** A roll or a drain replaces this share of the replicas at a time, and at least one. */
const STEP_SHARE = 1 / 4;

/** What must change for a service to be as it is wanted, before any node is chosen. */
export interface ReplicaChanges {
  stops: Stop[];
  /** For the lowest free indexes. */
  starts: Start[];
  /** Outdated replicas whose turn has come. Each keeps running until its replacement has proved itself. */
  replacements: (Stop & { start: Start })[];
  /** How many replicas are still settling: new and unproven, or waiting out a back-off. */
  unsettled: number;
}

/** Compares the replicas that run with those that are wanted. `outdated` has the runs to replace, each with its reason. */
export function compareReplicas(
  state: StateView,
  service: View<Service>,
  active: readonly View<Run>[],
  outdated: ReadonlyMap<View<Run>, StopReason>,
  nowMs: number,
): ReplicaChanges {
  const changes: ReplicaChanges = { stops: [], starts: [], replacements: [], unsettled: 0 };
  const byIndex = new Map<number, View<Run>[]>();
  for (const run of active.toSorted((a, b) => a.position - b.position)) {
    const why = outdated.get(run);
    // One that has not started serves nobody, so there is no need to wait for its replacement.
    if (why && run.startedAtMs === undefined) changes.stops.push({ run, reason: why });
    else byIndex.set(run.index, [...(byIndex.get(run.index) ?? []), run]);
  }

  const excess = byIndex.size - service.spec.replicas;
  if (excess > 0) {
    const reason = { code: 'scaledDown', message: `The service was scaled down to ${service.spec.replicas}.` } as const;
    const oldest = [...byIndex.values()].flatMap((runs) => runs.slice(0, 1));
    for (const { index } of chooseVictims(state, oldest, excess, (run) => outdated.has(run))) {
      for (const run of byIndex.get(index) ?? []) changes.stops.push({ run, reason });
      byIndex.delete(index);
    }
  }

  const isBackingOff = (index: number): boolean => nowMs < (service.replicas.get(index)?.notBeforeMs ?? 0);
  const startOf = (index: number, title: string): Start => {
    return { index, attempt: (service.replicas.get(index)?.attempts ?? 0) + 1, queuedAtMs: nowMs, title };
  };

  const due: ReplicaChanges['replacements'] = [];
  for (const [index, runs] of byIndex) {
    const current = runs.find((run) => !outdated.has(run));
    const settled = current && (current === runs[0] || isProven(state, current, nowMs));
    const stillServing = settled ? undefined : runs[0];
    for (const run of runs) {
      if (run !== current && run !== stillServing)
        changes.stops.push({ run, reason: outdated.get(run) ?? duplicateReason(index) });
    }
    const why = stillServing && outdated.get(stillServing);
    if (current ? !isProven(state, current, nowMs) : isBackingOff(index)) changes.unsettled += 1;
    else if (!current && stillServing && why)
      due.push({ run: stillServing, reason: why, start: startOf(index, `The replacement of replica ${index}`) });
  }

  const backingOff = [...service.replicas.keys()].filter((index) => !byIndex.has(index) && isBackingOff(index)).length;
  changes.unsettled += backingOff;
  for (let index = 0; byIndex.size + backingOff + changes.starts.length < service.spec.replicas; index++) {
    if (!byIndex.has(index) && !isBackingOff(index)) changes.starts.push(startOf(index, `Replica ${index}`));
  }

  changes.replacements = due.sort((a, b) => a.run.index - b.run.index);
  return changes;
}

export function stepOf({ spec }: View<Service>): number {
  return Math.max(1, Math.floor(spec.replicas * STEP_SHARE));
}

function duplicateReason(index: number): StopReason {
  return { code: 'duplicate', message: `Another run already serves as replica ${index}.` };
}
