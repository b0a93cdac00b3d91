import { count } from '@berth/contracts';
import type { View } from '@berth/decider';
import { cohortOf, type Entry, type Failure } from './entry';
import type { Finding, ChangeReason } from './reasons';
import type { ReputationPolicy } from './state';

/* Decides how far each failure is its node's fault, rather than its workload's. */

/** Whether a finding shows that the node was not at fault. `unproven` does not: it only lacks evidence that it was. */
const CLEARS: Record<Finding, boolean> = {
  ownCap: true,
  retryFailed: true,
  failsElsewhere: true,
  retrySucceeded: false,
  succeedsElsewhere: false,
  outlived: false,
  nodeFault: false,
  unrelatedFailures: false,
  unproven: false,
};

export interface Verdict {
  finding: Finding;
  /** How far the failure counts against the node, from 0 to 1. */
  blame: number;
}

export type Verdicts = Map<View<Failure>, Verdict>;

/** What a node's failures in a row show when taken together. */
interface Pattern {
  /** By cohort: the largest number of other nodes on which siblings kept running while a run failed here. */
  outlivedOn: Map<string, number>;
  /** How many unrelated workloads failed here and nowhere else. */
  unrelated: number;
}

function patternOf(streak: View<Failure>[], policy: ReputationPolicy): Pattern {
  const failures = streak.filter(({ metOwnCap }) => !metOwnCap);
  const outlivedOn = new Map<string, number>();
  for (const failure of failures.length >= policy.failFastAfter ? failures : []) {
    if (failure.outlivedOn.length === 0) continue;
    const cohort = cohortOf(failure);
    outlivedOn.set(cohort, Math.max(outlivedOn.get(cohort) ?? 0, failure.outlivedOn.length));
  }
  // One broken branch can fail many workloads, and one broken workload many branches.
  const onlyHere = failures.filter(({ failedOn, retry }) => failedOn.length === 0 && retry !== 'failed');
  const workloads = new Set(onlyHere.map(({ workload }) => workload));
  const branches = new Set(onlyHere.map((failure) => failure.branch ?? cohortOf(failure)));
  return { outlivedOn, unrelated: Math.min(workloads.size, branches.size) };
}

function judge(failure: View<Failure>, pattern: Pattern, policy: ReputationPolicy): Verdict {
  const succeeded = failure.succeededOn.length;
  const failed = failure.failedOn.length;
  if (failure.metOwnCap) return { finding: 'ownCap', blame: 0 };
  if (failure.retry === 'succeeded') return { finding: 'retrySucceeded', blame: 1 };
  if (failure.retry === 'failed') return { finding: 'retryFailed', blame: 0 };
  if ((pattern.outlivedOn.get(cohortOf(failure)) ?? 0) > failed) return { finding: 'outlived', blame: 1 };
  if (failed === 0 && (failure.result === 'lost' || failure.result === 'neverStarted')) {
    return { finding: 'nodeFault', blame: 1 };
  }
  if (failed === 0 && pattern.unrelated >= policy.unrelatedAfter) return { finding: 'unrelatedFailures', blame: 1 };
  if (succeeded > failed) return { finding: 'succeedsElsewhere', blame: succeeded / (succeeded + failed) };
  if (failed > 0) return { finding: 'failsElsewhere', blame: 0 };
  if (pattern.unrelated < 2) return { finding: 'unproven', blame: 0 };
  return { finding: 'unrelatedFailures', blame: (pattern.unrelated - 1) / (policy.unrelatedAfter - 1) };
}

/** Judges each failure in a node's history on the evidence as it now stands. */
export function judgeHistory(history: View<Entry[]>, policy: ReputationPolicy): Verdicts {
  const streaks: View<Failure>[][] = [[]];
  for (const entry of history) {
    if (entry.kind === 'failure') streaks.at(-1)?.push(entry);
    if (entry.kind === 'success' && streaks.at(-1)?.length) streaks.push([]);
  }
  const verdicts: Verdicts = new Map();
  for (const streak of streaks.filter(({ length }) => length > 0)) {
    const pattern = patternOf(streak, policy);
    for (const failure of streak) verdicts.set(failure, judge(failure, pattern, policy));
  }
  return verdicts;
}

/** Whether the node has more than half of the blame. */
export function isNodesFault(verdict: Verdict | undefined): boolean {
  return verdict !== undefined && verdict.blame > 0.5;
}

export function isCleared(verdict: Verdict | undefined): boolean {
  return verdict !== undefined && CLEARS[verdict.finding];
}

export function explainVerdict(failure: View<Failure>, { finding }: Verdict): ChangeReason {
  const { workload, result, succeededOn, failedOn } = failure;
  const messages: Record<Finding, string> = {
    ownCap: `${workload} was killed at its own memory limit.`,
    retryFailed: `The same task of ${workload} failed on another node too.`,
    failsElsewhere: `${workload} fails on ${count(failedOn.length, 'other node')} too.`,
    retrySucceeded: `${workload} failed here, and the same task succeeded on another node.`,
    succeedsElsewhere: `${workload} failed here and succeeds on ${count(succeededOn.length, 'other node')}.`,
    outlived: `${workload} keeps failing here while its runs on other nodes carry on.`,
    nodeFault: `The node ${result === 'lost' ? 'lost' : 'never started'} a run of ${workload}.`,
    unrelatedFailures: `${workload} failed here, and so did unrelated work.`,
    unproven: `${workload} failed here, and nothing yet points to the node.`,
  };
  return { code: finding, message: messages[finding] };
}
