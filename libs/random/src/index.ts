import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';

/** Pseudo-random choices. They are not fit for secrets. */
export interface Random {
  /** A number from 0 up to, but not including, 1. */
  next: () => number;
  /** A whole number from 0 up to, but not including, the bound. */
  below: (bound: number) => number;
  chance: (probability: number) => boolean;
  /** One item of a list that is not empty. */
  pick: <T>(items: readonly T[]) => T;
  /** A copy in another order. */
  shuffle: <T>(items: readonly T[]) => T[];
}

/**
 * The same seed and stream always give the same choices. Only the seed's low 32 bits count. The streams of one seed do
 * not overlap, so what is drawn from one never shifts another.
 */
export function seeded(seed: number, stream = 0): Random {
  const generator = xoroshiro128plus(seed | 0);
  // Neighbouring seeds begin with like numbers, so even stream 0 starts a jump (2^64 steps) further on.
  for (let jumps = 0; jumps <= stream; jumps++) generator.jump();

  const next = (): number => uniformFloat64(generator);
  const below = (bound: number): number => Math.floor(next() * bound);
  return {
    next,
    below,
    chance: (probability) => next() < probability,
    pick: <T>(items: readonly T[]) => items[below(items.length)] as T,
    shuffle<T>(items: readonly T[]) {
      const shuffled = [...items];
      for (let last = shuffled.length - 1; last > 0; last--) {
        const other = below(last + 1);
        [shuffled[last], shuffled[other]] = [shuffled[other] as T, shuffled[last] as T];
      }
      return shuffled;
    },
  };
}
