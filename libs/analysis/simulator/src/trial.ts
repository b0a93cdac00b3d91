import type { Network, RedundancyPolicyName } from '@berth/contracts';
import {
  all,
  auto,
  learned,
  meanAndDeviation,
  none,
  relaunch,
  shippedNetwork,
  small,
  speculate,
  type Policy,
} from '@berth/redundancy';
import { measure, stabilityOf, type Figures, type RunOptions, type Stability } from './measure';
import type { Model } from './model';
import { tuneDelay, tuneThreshold } from './tuning';

/** Each bears on one policy, which finds its own when it is not given. */
export interface Parameters {
  extras?: number;
  rate?: number;
  /** `all` and `small` start with the extras that fit, rather than wait for them. */
  trim?: boolean;
  threshold?: number;
  delay?: number;
  network?: Network;
}

/** The parameters that were in force, given or found. */
type Used = Omit<Parameters, 'network'>;

function policyFor(name: RedundancyPolicyName, model: Model, given: Parameters): [Policy, Used] {
  const { trim, rate, extras = 5 } = given;
  const trimmed = (policy: Policy): Policy => ({ ...policy, waitsForExtras: !trim });
  switch (name) {
    case 'none':
      return [none, {}];
    case 'all': {
      const amount = rate === undefined ? { extras } : { rate };
      return [trimmed(all(amount)), { ...amount, trim }];
    }
    case 'small': {
      const threshold = given.threshold ?? tuneThreshold(model, (candidate) => trimmed(small(candidate)));
      return [trimmed(small(threshold)), { threshold, trim }];
    }
    case 'relaunch': {
      const delay = given.delay ?? tuneDelay(model, relaunch);
      return [relaunch(delay), { delay }];
    }
    case 'speculate':
      return [speculate, {}];
    case 'learned':
      return [learned(given.network ?? shippedNetwork(model)), {}];
    case 'auto':
      return [auto, {}];
  }
}

export interface TrialOptions extends RunOptions {
  /** How many runs to average, on the seeds from `seed` up. */
  runs: number;
}

export type Trial = Model &
  TrialOptions &
  Figures &
  Stability & {
    policy: RedundancyPolicyName;
    parameters: Used;
    /** Of `meanSlowdown`, across the runs. Absent for a single run. */
    standardError?: number;
  };

/** Measures one policy on one model. */
export function runTrial(
  name: RedundancyPolicyName,
  model: Model,
  options: TrialOptions,
  given: Parameters = {},
): Trial {
  const { seed, jobs, runs } = options;
  const [policy, parameters] = policyFor(name, model, given);
  const results = Array.from({ length: runs }, (_, run) => measure(model, policy, { seed: seed + run, jobs }));
  const across = (key: keyof Figures): ReturnType<typeof meanAndDeviation> =>
    meanAndDeviation(results.map((result) => result[key]));
  const figures: Figures = {
    meanSlowdown: across('meanSlowdown').mean,
    p99Slowdown: across('p99Slowdown').mean,
    slowdownDeviation: across('slowdownDeviation').mean,
    meanResponseTime: across('meanResponseTime').mean,
    meanLoad: across('meanLoad').mean,
    waitingShare: across('waitingShare').mean,
  };
  const standardError = runs > 1 ? across('meanSlowdown').deviation / Math.sqrt(runs - 1) : undefined;
  const stability = stabilityOf(model, policy, seed, figures);
  return { policy: name, parameters, ...model, seed, jobs, runs, ...figures, standardError, ...stability };
}

/** `small (threshold 103)` */
function describePolicy({ policy, parameters }: Trial): string {
  const { trim, ...numbers } = parameters;
  const parts = [...Object.entries(numbers).map((entry) => entry.join(' ')), ...(trim ? ['trimmed'] : [])];
  return parts.length > 0 ? `${policy} (${parts.join(', ')})` : policy;
}

/** Each heading of a table of trials, and how to fill its cell. An unstable queue has no figures worth showing. */
export const trialColumns: Record<string, (trial: Trial) => string | undefined> = {
  Load: ({ load }) => String(load),
  Policy: describePolicy,
  Slowdown: (trial) => shown(trial, trial.meanSlowdown, 3),
  Error: (trial) => shown(trial, trial.standardError, 3),
  Deviation: (trial) => shown(trial, trial.slowdownDeviation, 2),
  p99: (trial) => shown(trial, trial.p99Slowdown, 2),
  Response: (trial) => shown(trial, trial.meanResponseTime, 1),
  Occupied: ({ meanLoad }) => `${(100 * meanLoad).toFixed(0)}%`,
  Queue(trial) {
    if (trial.queue === 'stable') return 'stable';
    const limit = `carries a load of ${trial.loadLimit.toFixed(2)} at most`;
    return `${trial.queue === 'unstable' ? 'unstable' : 'near its limit'}: ${limit}`;
  },
};

function shown({ queue }: Trial, figure: number | undefined, digits: number): string | undefined {
  return queue === 'unstable' ? undefined : figure?.toFixed(digits);
}
