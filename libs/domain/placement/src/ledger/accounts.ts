import type { StateView } from '../state';

/** A limit on how many runs may be open at once, on whatever nodes. */
export interface Account {
  id: string;
  limit: number;
  /** How many are, by the state. */
  open: number;
}

/** What a run is charged to, apart from its node. */
export interface Payer {
  team: string;
  owner?: string;
  profile?: string;
  workloadKey?: string;
}

const NO_ACCOUNTS: readonly Account[] = [];

export function slotAccountId(profile: string): string {
  return `slots/${profile}`;
}

/** Counts the runs under a profile. With no `slots`, or no such profile, it has no limit. */
export function slotAccount({ profiles, accounts }: StateView, profile: string): Account {
  const id = slotAccountId(profile);
  return { id, limit: profiles.get(profile)?.size.slots ?? Infinity, open: accounts.get(id)?.size ?? 0 };
}

/** Counts the runs of a workload that has a `maxRunning`. */
export function runningAccount({ workloads }: StateView, key: string): Account | undefined {
  const workload = workloads.get(key);
  const limit = workload?.spec.maxRunning;
  return workload && limit !== undefined ? { id: key, limit, open: workload.runs.size } : undefined;
}

/** Every account that a run counts against. Its team's quota counts amounts rather than runs: see `teams/quota.ts`. */
export function accountsOf(state: StateView, { profile, workloadKey }: Payer): readonly Account[] {
  const running = workloadKey === undefined ? undefined : runningAccount(state, workloadKey);
  const own = running ? [running] : NO_ACCOUNTS;
  return profile === undefined ? own : [slotAccount(state, profile), ...own];
}
