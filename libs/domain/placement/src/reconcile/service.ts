import { count, type Reason } from '@berth/contracts';
import type { Pass } from '../pass';
import { Placer, type Shortage } from '../placer';
import { resizeInPlace } from '../resizing';
import { wantedRevision } from '../services';
import { runsOf, type Run, type Service } from '../state';
import { decideWaiting } from '../waiting';
import { planService, stepOf, type ServicePlan } from './service-plan';

export function reconcileService(pass: Pass, service: Service): Shortage | 'ended' | undefined {
  const runs = runsOf(pass.state, service.runs);
  const active = runs.filter((run) => !run.stop);
  if (service.deleted) return remove(pass, service, runs);
  if (decideHalt(pass, service)) return 'ended';

  const outdated = new Map<Run, Reason>();
  for (const run of active) {
    const why = whyOutdated(pass, service, run);
    if (why) outdated.set(run, why);
  }
  const plan = planService(pass.state, service, active, outdated, pass.nowMs);
  for (const { run, reason } of plan.stops) pass.stop(run, reason);

  const leaving = new Set([...outdated.keys(), ...plan.stops.map(({ run }) => run)]);
  const placer = new Placer(pass, service, wantedRevision(service), (run) => !leaving.has(run));
  const allowance = Math.max(0, stepOf(service) - plan.unsettled - plan.starts.length);
  const starts = [...plan.starts, ...plan.replacements.slice(0, allowance).map(({ start }) => start)];
  for (const [placed, start] of starts.entries()) {
    if (pass.full) break;
    const shortage = placer.place(start);
    if (!shortage) continue;
    const calm = placed === 0 && plan.unsettled === 0 && plan.stops.length === 0 && active.length === runs.length;
    if (calm) makeRoom(pass, service, plan, placer, active.length);
    return shortage;
  }
  return undefined;
}

function remove(pass: Pass, service: Service, runs: readonly Run[]): 'ended' {
  const reason = { code: 'deleted', message: 'The service was deleted.' };
  for (const run of runs) pass.stop(run, reason);
  if (runs.length === 0) pass.add({ type: 'berth.service.removed', data: { workload: service.name, reason } });
  else decideWaiting(pass, service, undefined);
  return 'ended';
}

function decideHalt(pass: Pass, { name, revision, roll }: Service): boolean {
  if (!roll || roll.halted || roll.failures < pass.state.policy.placement.haltAfter) return false;
  const message =
    `The roll to revision ${revision} stopped after ${count(roll.failures, 'failure')}: ${roll.lastFailure ?? ''}. ` +
    `Revision ${roll.from.revision} keeps running until the service is changed again.`;
  const reason = { code: 'rollFailed', message, failures: roll.failures };
  pass.add({ type: 'berth.service.halted', data: { workload: name, revision, reason } });
  return true;
}

/** Why a replica must be replaced, if it must. One that only has the wrong size is resized, if its node has room. */
function whyOutdated(pass: Pass, service: Service, run: Run): Reason | undefined {
  if (run.revision !== service.revision && !service.roll?.halted) {
    return { code: 'replaced', message: `Revision ${service.revision} replaces revision ${run.revision}.` };
  }
  if (pass.state.nodes.get(run.node)?.drain) return { code: 'drain', message: `${run.node} is being drained.` };
  if (resizeInPlace(pass, run)) return undefined;
  return { code: 'outgrown', message: `${run.node} has no room for the new size of profile ${run.profile ?? ''}.` };
}

/** With no room beside the old replicas, one of them stops first: one at a time, and only if that makes the room. */
function makeRoom(pass: Pass, service: Service, { replacements }: ServicePlan, placer: Placer, running: number): void {
  if (running < Math.min(service.roll?.floor ?? Infinity, service.spec.replicas)) return;
  const next = replacements.find(({ run }) => placer.wouldFitInPlaceOf(run));
  if (next)
    pass.stop(next.run, {
      ...next.why,
      stopsFirst: true,
      message: `${next.why.message} It stops first, since no node has room for both.`,
    });
}
