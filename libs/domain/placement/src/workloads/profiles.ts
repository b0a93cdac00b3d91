import { sameSize, sizeAfterApply, sizeAfterResize, type LogEvent } from '@berth/contracts';
import { slotAccount } from '../ledger/accounts';
import { markDirty, wake } from '../queue/wakeups';
import { runsOf } from '../runs/run';
import type { Moment, State } from '../state';

function noteNewSize(state: State, name: string, moment: Moment): void {
  wake(state, { on: 'configuration' }, moment);
  for (const run of runsOf(state, state.accounts.get(slotAccount(state, name).id) ?? [])) {
    if (run.lasting) markDirty(state, run.workloadKey, moment);
  }
}

export function evolveProfileApplied(state: State, event: LogEvent<'berth.profile.applied'>): void {
  const applied = event.data;
  state.profiles.set(applied.name, { applied, size: sizeAfterApply(state.profiles.get(applied.name), applied) });
  noteNewSize(state, applied.name, event);
}

export function evolveProfileResized(state: State, event: LogEvent<'berth.profile.resized'>): void {
  const profile = state.profiles.get(event.data.profile);
  if (!profile) return;
  const before = profile.size;
  profile.size = sizeAfterResize(before, event.data);
  if (!sameSize(before, profile.size)) noteNewSize(state, event.data.profile, event);
}

export function evolveProfileDeleted(state: State, event: LogEvent<'berth.profile.deleted'>): void {
  state.profiles.delete(event.data.name);
  wake(state, { on: 'configuration' }, event);
}
