import { seeded, type Random } from '@berth/random';

const STREAMS = ['jobs', 'slowdowns', 'weights', 'samples'] as const;

export const MAX_SEED = 2 ** 31 - 1;

/** Tuning and training meet jobs from seeds above `MAX_SEED`, so that no result is measured on a run that shaped it. */
export function reservedSeed(seed: number): number {
  return MAX_SEED + 1 + (seed % MAX_SEED);
}

/** A seed has a stream for each purpose, so that two policies given one seed meet the same jobs. */
export function randomStream(seed: number, purpose: (typeof STREAMS)[number]): Random {
  return seeded(seed, STREAMS.indexOf(purpose));
}
