import { createHash } from 'node:crypto';
import type { HeldRun } from '@berth/contracts';

/** Stands for a list of runs in any order. When the agent's and the leader's agree, the list need not travel. */
export function syncDigest(runs: readonly HeldRun[]): string {
  const lines = runs.map(({ runId, state, limits }) => `${runId} ${state} ${limits.cpuMillis} ${limits.memoryBytes}\n`);
  return createHash('sha256').update(lines.sort().join('')).digest('hex').slice(0, 32);
}
