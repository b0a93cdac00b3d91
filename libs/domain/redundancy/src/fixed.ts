import { percentile } from '@berth/contracts';
import type { Attempt, Policy, RunningJob } from './policy';

/* The policies that learn nothing: those of Aktas and Soljanin (arXiv 1906.05345), and Spark's. */

export const none: Policy = { waitsForExtras: false, extrasAtStart: () => 0 };

/** Every job gets a number of extras, or `rate` runs for each result. */
export function all(amount: { extras: number } | { rate: number }): Policy {
  return {
    waitsForExtras: true,
    extrasAtStart: ({ results }) => ('rate' in amount ? Math.ceil(results * amount.rate) - results : amount.extras),
  };
}

/** Starts twice as many runs for a small job: one whose number of results times its lifetime is below `threshold`. */
export function small(threshold: number): Policy {
  return {
    waitsForExtras: true,
    extrasAtStart: ({ results, lifetime }) => (results * lifetime < threshold ? results : 0),
  };
}

/** A policy that copies or restarts each run, once, when it has been running for longer than a threshold. */
function afterThreshold(thresholdOf: (job: RunningJob) => number, action: 'copy' | 'restart'): Policy {
  const isFirstTry = ({ repeated }: Attempt): boolean => !repeated;
  return {
    ...none,
    later: {
      dueAt: (job) => (job.running.find(isFirstTry)?.startedAt ?? Infinity) + thresholdOf(job),
      review(job, { now }) {
        const threshold = thresholdOf(job);
        const late = job.running.filter((run) => isFirstTry(run) && run.startedAt + threshold <= now);
        return { copy: [], restart: [], [action]: late };
      },
    },
  };
}

/** Starts a task afresh, once, when it has run for `delay` lifetimes. */
export function relaunch(delay: number): Policy {
  return afterThreshold(({ lifetime }) => delay * lifetime, 'restart');
}

/** Once three quarters of the tasks are done, copies those that have run half as long again as the median of them. */
export const speculate: Policy = afterThreshold(({ results, missing, durations }) => {
  if (results - missing < Math.max(1, Math.floor(0.75 * results))) return Infinity;
  return 1.5 * (percentile(durations, 50) ?? Infinity);
}, 'copy');
