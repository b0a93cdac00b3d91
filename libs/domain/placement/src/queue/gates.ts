import { count } from '@berth/contracts';
import type { Ask } from '../cycle/ask';
import type { PlanView } from '../cycle/plan';
import { slotAccount } from '../ledger/accounts';
import type { WaitReason } from './queue';

/** With no reason, the workload does not join the queue: the wait is brief, and its kind has set a timer for the end. */
export interface Closed {
  reason?: WaitReason;
}

/** Says whether an ask may be tried at all, before any node is looked at. It answers alike for a whole class. */
type Gate = (ask: Ask, plan: PlanView) => Closed | undefined;

const hasSize: Gate = ({ spec: { sizing }, starts }, { nowMs }) =>
  sizing && !sizing.answer && nowMs < sizing.byMs && !starts[0]?.extra ? {} : undefined;

const hasProfile: Gate = ({ spec: { profile } }, { state }) => {
  if (profile === undefined || state.profiles.has(profile)) return undefined;
  return { reason: { code: 'unknownProfile', message: `There is no profile named ${profile}; apply one.`, profile } };
};

const hasSlots: Gate = ({ spec: { profile }, starts }, plan) => {
  if (profile === undefined) return undefined;
  const account = slotAccount(plan.state, profile);
  if (starts.length <= plan.leftIn(account)) return undefined;
  const message = `Profile ${profile} has ${count(account.limit, 'slot')}, and none is free.`;
  return { reason: { code: 'noSlot', message, profile, slots: account.limit } };
};

const gates: readonly Gate[] = [hasSize, hasProfile, hasSlots];

/** The first gate that is closed to an ask. */
export function closedGate(ask: Ask, plan: PlanView): Closed | undefined {
  for (const gate of gates) {
    const closed = gate(ask, plan);
    if (closed) return closed;
  }
  return undefined;
}
