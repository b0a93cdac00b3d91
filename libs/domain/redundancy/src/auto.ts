import { exp } from '@berth/decider';
import { forecast, type AgedRun } from './forecast';
import type { Cluster, Job, Policy } from './policy';

/** The slowdown that an extra run must save a job of the usual lifetime, for each lifetime that it runs, at 80% full. */
const PRICE = 0.045;
/** How fast the price rises as the cluster fills: it is multiplied by exp(STEEPNESS × (occupancy − 0.8)). */
const STEEPNESS = 12.5;
/** Added to the price, so that an extra is not free even on an empty cluster. */
const FLOOR_PRICE = 0.005;
/** The time between reviews, as a share of what the fastest tenth of runs take. */
const REVIEW_EVERY = 0.75;

/**
 * Extras must save this share of the time. Durations are binned, so even work that never varies seems to gain as much.
 */
const LEAST_GAIN = 0.03;

/**
 * Idle room is nearly free, so without this a job would take dozens of extras to insure against what a later review can
 * mend. Each run of a job beyond `AMPLE_RUNS`, or two for each task if that is more, costs this many lifetimes on top.
 */
const SURCHARGE = 0.1;
const AMPLE_RUNS = 20;

/**
 * Buys extras while the slowdown that they are expected to save is worth more than the room that they take. Room costs
 * more the fuller the cluster is, and more for a long job, which holds it longer for the same gain in slowdown.
 */
export const auto: Policy = {
  waitsForExtras: false,
  extrasAtStart(job, cluster) {
    if (!hasRoom(cluster)) return 0;
    const runs = [];
    for (let index = 0; index < job.results; index++) runs.push({ index, age: 0 });
    return worthBuying(job, runs, job.results, priceOf(job, cluster), cluster.room).length;
  },
  later: {
    dueAt({ startedAt, reviewedAt, lifetime, law }) {
      // Until the fastest runs end, a review would have nothing new to go by.
      const quick = lifetime * law.quick;
      const gap = Math.max(REVIEW_EVERY * quick, (reviewedAt - startedAt) / 8);
      return Math.max(reviewedAt, startedAt + quick - gap / 2) + gap;
    },
    review(job, cluster) {
      if (!hasRoom(cluster)) return { copy: [], restart: [] };
      const { running, lifetime, missing } = job;
      const runs = running.map(({ index, startedAt }) => ({ index, age: (cluster.now - startedAt) / lifetime }));
      const indexes = worthBuying(job, runs, missing, priceOf(job, cluster), cluster.room);
      return {
        copy: indexes.flatMap((index) => running.find((run) => run.index === index) ?? running.slice(0, 1)),
        restart: [],
      };
    },
  },
};

function priceOf({ lifetime, usualLifetime }: Job, { occupancy }: Cluster): number {
  return FLOOR_PRICE + (PRICE * exp(STEEPNESS * (occupancy - 0.8)) * lifetime) / usualLifetime;
}

function hasRoom({ room, queued }: Cluster): boolean {
  return room > 0 && queued === 0;
}

/**
 * The extras that minimise the job's expected time plus the price of its runs. Each is the index of the task to copy.
 */
function worthBuying(
  { mode, law, results }: Job,
  runs: AgedRun[],
  missing: number,
  price: number,
  room: number,
): number[] {
  const rest = forecast(mode, law, runs, missing);
  const extras: number[] = [];
  const cheap = Math.max(0, Math.max(AMPLE_RUNS, 2 * results) - runs.length);
  let best = { extras: 0, cost: (1 - LEAST_GAIN) * rest.time + price * rest.runTime };
  // A job waits for its slowest task, so extras may pay only once there is one for each.
  while (extras.length < Math.min(room, best.extras + missing)) {
    extras.push(rest.addExtra());
    const cost = rest.time + price * rest.runTime + SURCHARGE * Math.max(0, extras.length - cheap);
    if (cost < best.cost) best = { extras: extras.length, cost };
  }
  return extras.slice(0, best.extras);
}
