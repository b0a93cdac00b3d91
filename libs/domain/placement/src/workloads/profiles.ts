import { sameSize, sizeAfterApply, sizeAfterResize, type LogEvent } from '@berth/contracts';
import { slotAccountId } from '../ledger/accounts';
import { choosesSizes } from '../memory/sizing';
import { refile } from '../queue/classes';
import { markDirty, wake } from '../queue/wakeups';
import { runsOf } from '../runs/run';
import type { Moment, State } from '../state';
import { profileOf } from './workload';

function noteNewSize(state: State, name: string, moment: Moment): void {
  wake(state, { on: 'configuration' }, moment);
  for (const run of runsOf(state, state.accounts.get(slotAccountId(name)) ?? [])) {
    if (run.lasting) markDirty(state, run.workloadKey, moment);
  }
}

export function evolveProfileApplied(state: State, event: LogEvent<'berth.profile.applied'>): void {
  const applied = event.data;
  const before = state.profiles.get(applied.name);
  const profile = { applied, size: sizeAfterApply(before, applied) };
  state.profiles.set(applied.name, profile);
  if (choosesSizes(before) !== choosesSizes(profile)) {
    for (const workload of state.workloads.values())
      if (profileOf(workload.spec.template) === applied.name) refile(state, workload, event);
  }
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
