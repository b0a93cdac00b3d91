import type { View } from '@berth/decider';
import type { Run } from '../../runs/run';
import { withoutRun } from '../../search/candidate';
import { refuseNode } from '../../search/filters';
import type { Plan } from '../plan';
import { firstRequest } from '../requests';
import type { Remedy, ShortTurn } from '../turn';

/** Where no node has room for a run beside the one that it replaces, stops the old one, if that makes the room. */
export const stopFirst: Remedy = {
  apply: stopOneForRoom,
  // A workload that has runs to replace is in no size group, and so is never skipped.
  mightHelp: () => undefined,
};

function stopOneForRoom({ demand: { replaceable }, placed, shortage: { spec } }: ShortTurn, plan: Plan): boolean {
  const request = placed === 0 && replaceable?.length ? firstRequest(plan, spec) : undefined;
  if (!request) return false;
  const maxPerNode = request.maxPerNode === undefined ? undefined : request.maxPerNode + 1;
  const makesRoom = (run: View<Run>): boolean => {
    const node = plan.fleet.get(run.node);
    if (!node || (run.profile !== spec.profile && !plan.accountsAllow(spec, 1))) return false;
    return !refuseNode(withoutRun(node, run.booked), { ...request, maxPerNode });
  };

  const stop = replaceable?.find(({ run }) => makesRoom(run));
  if (!stop) return false;
  const message = `${stop.reason.message} It stops first, since no node has room for both.`;
  plan.stop(stop.run, { ...stop.reason, stopsFirst: true, message });
  return true;
}
