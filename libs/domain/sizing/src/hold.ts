import { classify, type Run } from './run';
import type { Change, Floor } from './state';
import { byJob, RUN_LIFE_MS } from './window';

const STREAK_GROUPS = 3;
const STREAK_BRANCHES = 2;

/** What shows that a lowering went too far. For a streak, `run` is its first. */
export interface Offence {
  kind: 'metCap' | 'failureStreak';
  run: Run;
}

export function isLowering({ from, to }: Change): boolean {
  return to.memoryBytes < from.memoryBytes;
}

/** The first run of each series of failures that is too widely spread to be one broken change. */
function streakStarts(job: readonly Run[]): Run[] {
  const starts: Run[] = [];
  let streak: Run[] = [];
  const groups = new Set<string>();
  const branches = new Set<string>();
  for (const run of job) {
    if (run.result === 'succeeded') {
      streak = [];
      groups.clear();
      branches.clear();
    }
    if (run.result !== 'failed' || (run.groupId !== undefined && groups.has(run.groupId))) continue;
    streak.push(run);
    if (run.groupId !== undefined) groups.add(run.groupId);
    if (run.branch !== undefined) branches.add(run.branch);
    const [first = run] = streak;
    if (streak.length >= STREAK_GROUPS && branches.size >= STREAK_BRANCHES) starts.push(first);
  }
  return starts;
}

/** The offence that will stay on record the longest, if the lowering went too far. */
export function offenceOf({ from, to, atMs }: Change, runs: readonly Run[]): Offence | undefined {
  const since = runs.filter((run) => run.capBytes === to.memoryBytes && run.finishedAtMs >= atMs);
  const workedBefore = new Set(
    runs.filter((run) => run.capBytes === from.memoryBytes && run.result === 'succeeded').map((run) => run.workload),
  );
  const streaks = byJob(since.filter((run) => workedBefore.has(run.workload))).flatMap(streakStarts);
  const offences: Offence[] = [
    ...streaks.map((run) => ({ kind: 'failureStreak' as const, run })),
    ...since.filter((run) => classify(run) === 'met').map((run) => ({ kind: 'metCap' as const, run })),
  ];
  return offences.sort((a, b) => a.run.queuedAtMs - b.run.queuedAtMs).at(-1);
}

/** Each lowering that went too far makes the cap before it a floor. */
export function holdsOf(changes: readonly Change[], runs: readonly Run[]): Floor[] {
  return changes.filter(isLowering).flatMap((lowering) => {
    const offence = offenceOf(lowering, runs);
    return offence ? [{ memoryBytes: lowering.from.memoryBytes, untilMs: offence.run.queuedAtMs + RUN_LIFE_MS }] : [];
  });
}
