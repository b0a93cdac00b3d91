import type { Reason } from '@berth/contracts';
import type { Start } from '../placer';
import { isProven } from '../services';
import type { Run, Service, State } from '../state';
import { chooseVictims } from './scale-down';

/** A roll or a drain replaces this share of the replicas at a time, and at least one. */
const STEP_SHARE = 1 / 4;

/** What must change for a service to be as it is wanted, before any node is chosen. */
export interface ServicePlan {
  stops: { run: Run; reason: Reason }[];
  /** For the lowest free indexes. */
  starts: Start[];
  /** Outdated replicas whose turn has come. Each keeps running until its replacement has proved itself. */
  replacements: { run: Run; start: Start; why: Reason }[];
  /** How many replicas are still settling: new and unproven, or waiting out a back-off. */
  unsettled: number;
}

/** `outdated` says why each of the runs that have to be replaced has to. */
export function planService(
  state: State,
  service: Service,
  active: readonly Run[],
  outdated: ReadonlyMap<Run, Reason>,
  nowMs: number,
): ServicePlan {
  const plan: ServicePlan = { stops: [], starts: [], replacements: [], unsettled: 0 };
  const byIndex = new Map<number, Run[]>();
  for (const run of active.toSorted((a, b) => a.position - b.position)) {
    const why = outdated.get(run);
    // One that has not started serves nobody, so there is no need to wait for its replacement.
    if (why && run.startedAtMs === undefined) plan.stops.push({ run, reason: why });
    else byIndex.set(run.index, [...(byIndex.get(run.index) ?? []), run]);
  }

  const excess = byIndex.size - service.spec.replicas;
  if (excess > 0) {
    const reason = { code: 'scaledDown', message: `The service was scaled down to ${service.spec.replicas}.` };
    const oldest = [...byIndex.values()].flatMap((runs) => runs.slice(0, 1));
    for (const { index } of chooseVictims(state, oldest, excess, (run) => outdated.has(run))) {
      for (const run of byIndex.get(index) ?? []) plan.stops.push({ run, reason });
      byIndex.delete(index);
    }
  }

  const isBackingOff = (index: number): boolean => nowMs < (service.replicas.get(index)?.notBeforeMs ?? 0);
  const startOf = (index: number, title: string): Start => {
    return { index, attempt: (service.replicas.get(index)?.attempts ?? 0) + 1, queuedAtMs: nowMs, title };
  };

  const due: ServicePlan['replacements'] = [];
  for (const [index, runs] of byIndex) {
    const current = runs.find((run) => !outdated.has(run));
    const settled = current && (current === runs[0] || isProven(state, current, nowMs));
    const cover = settled ? undefined : runs[0];
    for (const run of runs) {
      if (run !== current && run !== cover)
        plan.stops.push({ run, reason: outdated.get(run) ?? duplicateReason(index) });
    }
    const why = cover && outdated.get(cover);
    if (current ? !isProven(state, current, nowMs) : isBackingOff(index)) plan.unsettled += 1;
    else if (!current && cover && why)
      due.push({ run: cover, why, start: startOf(index, `The replacement of replica ${index}`) });
  }

  const backingOff = [...service.replicas.keys()].filter((index) => !byIndex.has(index) && isBackingOff(index)).length;
  plan.unsettled += backingOff;
  for (let index = 0; byIndex.size + backingOff + plan.starts.length < service.spec.replicas; index++) {
    if (!byIndex.has(index) && !isBackingOff(index)) plan.starts.push(startOf(index, `Replica ${index}`));
  }

  plan.replacements = due.sort((a, b) => a.run.index - b.run.index);
  return plan;
}

export function stepOf({ spec }: Service): number {
  return Math.max(1, Math.floor(spec.replicas * STEP_SHARE));
}

function duplicateReason(index: number): Reason {
  return { code: 'duplicate', message: `Another run already serves as replica ${index}.` };
}
