import { createHash } from 'node:crypto';
import type { HeldRun } from '@berth/contracts';

/**
 * A hash of a list of runs, whatever their order. If the agent's equals the leader's, a sync need not carry the list.
 */
export function syncDigest(runs: readonly HeldRun[]): string {
  const lines = runs.map(({ runId, state, limits }) => `${runId} ${state} ${limits.cpuMillis} ${limits.memoryBytes}\n`);
  return createHash('sha256').update(lines.sort().join('')).digest('hex').slice(0, 32);
}
