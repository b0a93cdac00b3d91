import type { PolicyChange, ProfileSpec } from '@berth/contracts';
import type { FoldableEvent } from '@berth/decider';

export type ProfileEdit = Partial<Omit<ProfileSpec, 'sizing'>> & { sizing?: Partial<ProfileSpec['sizing']> };

/** The settings to try. Each holds from the start of the log, over whatever was applied; the others stay as recorded. */
export interface Proposal {
  policy: PolicyChange;
  /** By the profile's name. */
  profiles: Map<string, ProfileEdit>;
}

/** `over`, and the keys of `under` that it does not name. */
export function overlayPolicy(under: PolicyChange, over: PolicyChange): PolicyChange {
  const names = Object.keys({ ...under, ...over }) as (keyof PolicyChange)[];
  return Object.fromEntries(names.map((name) => [name, { ...under[name], ...over[name] }]));
}

/** An event as the operator would have made it under the proposal. */
export function amend(event: FoldableEvent, { policy, profiles }: Proposal): FoldableEvent {
  if (event.type === 'berth.policy.applied') return { ...event, data: overlayPolicy(event.data, policy) };
  if (event.type !== 'berth.profile.applied') return event;
  const edit = profiles.get(event.data.name);
  return { ...event, data: { ...event.data, ...edit, sizing: { ...event.data.sizing, ...edit?.sizing } } };
}
