import { firstVersion, layerSizes, network, NETWORK_ACTIONS, type StateEncoding } from '@berth/contracts';
import type { Random } from '@berth/random';
import { describeState, learned, meanAndDeviation, type Policy } from '@berth/redundancy';
import * as z from 'zod';
import { measure } from '../measure';
import { model, type Model } from '../model';
import { randomStream, reservedSeed } from '../seeds';

export const WARM_UP_JOBS = 5000;

/** What `berth train` saves: a network, and all but the replay buffer of what it takes to train it further. */
export const checkpoint = z
  .object({
    version: firstVersion,
    network,
    model,
    seed: z.int(),
    episodes: z.int().min(0),
    /** The mean slowdown under random choices. Rewards are measured from it, and in units of it. */
    baseline: z.number().positive(),
    demand: z.object({ mean: z.number(), deviation: z.number().positive() }),
    moments: z.object({ steps: z.int().min(0), first: z.array(z.number()), second: z.array(z.number().min(0)) }),
    visits: z.record(z.string(), z.array(z.int().min(0)).length(NETWORK_ACTIONS)),
  })
  .readonly();
export type Checkpoint = z.infer<typeof checkpoint>;

/** Uniform weights with the variance that keeps a signal's size through ReLU layers, and values that start near 0. */
function initialWeights(sizes: readonly number[], random: Random): number[] {
  return sizes.slice(0, -1).flatMap((inputs, depth) => {
    const bound = depth === sizes.length - 2 ? 0.01 : Math.sqrt(6 / inputs);
    return Array.from({ length: (sizes[depth + 1] ?? 0) * (inputs + 1) }, () => bound * (2 * random.next() - 1));
  });
}

/** A figure that never varied, such as an empty queue's length, is left at its own scale. */
function spreadOf(values: readonly number[]): { mean: number; deviation: number } {
  const { mean, deviation } = meanAndDeviation(values);
  return { mean, deviation: deviation > 1e-9 ? deviation : 1 };
}

/** An untrained network, with its inputs and rewards scaled by a short run of random choices. */
export function firstCheckpoint(model: Model, state: StateEncoding, seed: number): Checkpoint {
  const random = randomStream(seed, 'weights');
  const states: number[][] = [];
  const demands: number[] = [];
  const atRandom: Policy = {
    waitsForExtras: false,
    extrasAtStart(job, cluster) {
      states.push(describeState(state, job, cluster));
      demands.push(...describeState(1, job, cluster));
      return random.below(NETWORK_ACTIONS);
    },
  };
  const baseline = measure(model, atRandom, { seed: reservedSeed(seed), jobs: WARM_UP_JOBS }).meanSlowdown;
  const spreads = Array.from({ length: state }, (_, at) => spreadOf(states.map((figures) => figures[at] ?? 0)));
  return {
    version: 1,
    network: {
      version: 1,
      state,
      means: spreads.map(({ mean }) => mean),
      deviations: spreads.map(({ deviation }) => deviation),
      weights: initialWeights(layerSizes(state), random),
    },
    model,
    seed,
    episodes: 0,
    baseline,
    demand: spreadOf(demands),
    moments: { steps: 0, first: [], second: [] },
    visits: {},
  };
}

/** A quick measure of the network as it would be used, with no exploring. It meets the same jobs each time. */
export function meanSlowdownOf({ model, network, seed }: Checkpoint): number {
  return measure(model, learned(network), { seed: reservedSeed(seed), jobs: WARM_UP_JOBS }).meanSlowdown;
}
