import type { StateView } from '../state';

/** A limit on how many runs may be open at once, on whatever nodes. */
export interface Account {
  id: string;
  limit: number;
}

const NO_ACCOUNTS: readonly Account[] = [];

/** Counts the runs under a profile. With no `slots`, or no such profile, it has no limit. */
export function slotAccount({ profiles }: StateView, profile: string): Account {
  return { id: `slots/${profile}`, limit: profiles.get(profile)?.size.slots ?? Infinity };
}

/** Every account that a run counts against. */
export function accountsOf(state: StateView, { profile }: { profile?: string }): readonly Account[] {
  return profile === undefined ? NO_ACCOUNTS : [slotAccount(state, profile)];
}

export function openRunsIn({ accounts }: StateView, { id }: Account): number {
  return accounts.get(id)?.size ?? 0;
}
