/** Gives a whole number from 0 up to, but not including, its bound. */
export type Draw = (bound: number) => number;

/** Marsaglia's xorshift, always from the same seed: the same input must give the same plan. */
export function fixedDraws(): Draw {
  let state = 0x2545f491;
  return (bound) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * bound);
  };
}
