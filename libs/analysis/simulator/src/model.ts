import { redundancyMode } from '@berth/contracts';
import type { Random } from '@berth/random';
import * as z from 'zod';

/** A Pareto law has a mean only if its exponent is above 1. */
const tail = z.number().min(1.1).max(100);

/** The cluster and its work. */
export const model = z
  .object({
    mode: redundancyMode,
    /** The share of all slots that the jobs would fill with no extras. */
    load: z.number().min(0.001).max(2),
    workers: z.int().min(1).max(1000),
    /** On each worker. */
    slots: z.int().min(1).max(100),
    /** A job needs from 1 to this many results, with chances that fall as 1/k. */
    maxTasks: z.int().min(1).max(100),
    /** Lifetimes follow a Pareto law. */
    minLifetime: z.number().min(0.001).max(1e6),
    lifetimeTail: tail,
    law: z.enum(['pareto', 'dolly']),
    /** Of the Pareto law of slowdowns. */
    slowdownTail: tail,
  })
  .refine(({ maxTasks, workers }) => maxTasks <= workers, {
    path: ['maxTasks'],
    error: "must be no more than there are workers, since a job's tasks each need a worker of their own",
  });
export type Model = z.infer<typeof model>;

/** That of Aktas and Soljanin, arXiv 1906.05345. */
export const PAPER_MODEL: Model = {
  mode: 'coded',
  load: 0.5,
  workers: 20,
  slots: 10,
  maxTasks: 10,
  minLifetime: 10,
  lifetimeTail: 3,
  law: 'pareto',
  slowdownTail: 3,
};

/** The chances of a slowdown of 1, 2, … 12. */
const DOLLY_CHANCES = [0.23, 0.14, 0.09, 0.03, 0.08, 0.1, 0.04, 0.14, 0.12, 0.021, 0.007, 0.002];
const DOLLY_JITTER = 0.01;

export interface Distribution {
  mean: number;
  draw(random: Random): number;
}

function pareto(least: number, tail: number): Distribution {
  return { mean: (least * tail) / (tail - 1), draw: (random) => least * (1 - random.next()) ** (-1 / tail) };
}

/** The whole numbers from 1, in proportion to their weights. */
function counting(weights: readonly number[]): Distribution {
  let total = 0;
  const sums = weights.map((weight) => (total += weight));
  return {
    mean: weights.reduce((sum, weight, at) => sum + weight * (at + 1), 0) / total,
    draw(random) {
      const point = random.next() * total;
      return sums.findIndex((sum) => point < sum) + 1;
    },
  };
}

function dolly(): Distribution {
  const whole = counting(DOLLY_CHANCES);
  return { mean: whole.mean + DOLLY_JITTER / 2, draw: (random) => whole.draw(random) + DOLLY_JITTER * random.next() };
}

export interface Workload {
  results: Distribution;
  lifetime: Distribution;
  slowdown: Distribution;
  /** Between two arrivals. */
  gap: Distribution;
}

export function workloadOf(model: Model): Workload {
  const results = counting(Array.from({ length: model.maxTasks }, (_, at) => 1 / (at + 1)));
  const lifetime = pareto(model.minLifetime, model.lifetimeTail);
  const slowdown = model.law === 'pareto' ? pareto(1, model.slowdownTail) : dolly();
  const mean = (results.mean * lifetime.mean * slowdown.mean) / (model.workers * model.slots * model.load);
  return { results, lifetime, slowdown, gap: { mean, draw: (random) => -mean * Math.log(1 - random.next()) } };
}
