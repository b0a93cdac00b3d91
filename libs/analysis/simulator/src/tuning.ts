import type { Policy } from '@berth/redundancy';
import { measure } from './measure';
import { workloadOf, type Model } from './model';
import { reservedSeed } from './seeds';

const TRIAL = { seed: reservedSeed(0), jobs: 20_000 };

/** From the first to `last`, each `ratio` times the one before. */
function geometric(first: number, last: number, ratio: number): number[] {
  const length = Math.floor(Math.log(last / first) / Math.log(ratio)) + 1;
  return Array.from({ length }, (_, at) => Number((first * ratio ** at).toPrecision(3)));
}

/** Tries every fourth candidate, then closes in on the best. Every trial meets the same jobs. */
function bestOf(model: Model, candidates: readonly number[], policyOf: (value: number) => Policy): number {
  let best = { at: 0, value: 0, slowdown: Infinity };
  const attempt = (at: number): void => {
    const value = candidates[at];
    if (value === undefined) return;
    const slowdown = measure(model, policyOf(value), TRIAL).meanSlowdown;
    if (slowdown < best.slowdown) best = { at, value, slowdown };
  };
  for (let at = 0; at < candidates.length; at += 4) attempt(at);
  for (const stride of [2, 1]) for (const at of [best.at - stride, best.at + stride]) attempt(at);
  return best.value;
}

/** The threshold of `small`: from one that doubles no job to one that doubles nearly all. */
export function tuneThreshold(model: Model, policyOf: (threshold: number) => Policy): number {
  const largest = 6 * model.maxTasks * workloadOf(model).lifetime.mean;
  return bestOf(model, geometric(model.minLifetime, largest, 1.25), policyOf);
}

/** The delay of `relaunch`. The last candidate is as good as never. */
export function tuneDelay(model: Model, policyOf: (delay: number) => Policy): number {
  return bestOf(model, geometric(1.5, 14, 1.2), policyOf);
}
