import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';

/** Gives numbers in [0, 1). */
export type Random = () => number;

const STREAMS = ['jobs', 'slowdowns', 'weights', 'samples'] as const;

export const MAX_SEED = 2 ** 31 - 1;

/** Tuning and training meet jobs from seeds above `MAX_SEED`, so that no result is measured on a run that shaped it. */
export function reservedSeed(seed: number): number {
  return MAX_SEED + 1 + (seed % MAX_SEED);
}

/** A seed has a stream for each purpose, so that two policies given one seed meet the same jobs. */
export function randomStream(seed: number, purpose: (typeof STREAMS)[number]): Random {
  const generator = xoroshiro128plus(seed | 0);
  // Neighbouring seeds begin alike, so even the first stream lies a jump away.
  for (let jumps = STREAMS.indexOf(purpose); jumps >= 0; jumps--) generator.jump();
  return () => uniformFloat64(generator);
}
