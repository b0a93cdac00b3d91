import { seeded, type Random } from '@berth/random';

/** Always from the same seed, since the same input must give the same plan. */
export function fixedRandom(): Random {
  return seeded(1);
}
