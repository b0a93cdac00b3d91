import type { Draft } from '@berth/contracts';
import { changeCpus } from './cpus';
import type { Look, Step } from './look';
import { lower, raise, revert } from './memory';
import { changeSlots } from './slots';

/** Joins steps into one change, which takes its code and figures from the first. */
function changeOf(
  { profile }: Look,
  steps: Step[],
  isRevert: boolean,
): Draft<'berth.profile.resized'>['data'] | undefined {
  const [first] = steps;
  if (!first) return undefined;
  return {
    profile: profile.applied.name,
    from: profile.size,
    to: steps.reduce((size, { to }) => ({ ...size, ...to }), profile.size),
    revert: isRevert,
    reason: { ...first.reason, message: steps.map(({ reason }) => reason.message).join(' ') },
  };
}

/** The `steady` policy: the one change, if any, that a look makes to a profile. */
export function steadyChange(look: Look): Draft<'berth.profile.resized'>['data'] | undefined {
  const reverted = revert(look);
  if (reverted) return reverted === 'blocked' ? undefined : changeOf(look, [reverted], true);

  const raised = raise(look);
  if (raised === 'blocked') return undefined;
  const memory = raised ?? lower(look);
  const capBytes = memory?.to.memoryBytes ?? look.profile.size.memoryBytes;
  const slots = raised ? undefined : changeSlots(look, capBytes);
  const steps = [memory, slots, changeCpus(look, capBytes)].filter((step) => step !== undefined);
  return changeOf(look, steps, false);
}
