import { meanAndDeviation, type Policy } from '@berth/redundancy';
import { workloadOf, type Model } from './model';
import { Simulation } from './simulation';

/** If fewer jobs than this share had to wait, the queue kept emptying. */
const SUSPECT_WAITING_SHARE = 0.25;
const BACKLOG_JOBS = 20_000;
/** A queue within this share of its limit takes so long to settle that its figures depend on the length of the run. */
const NEAR_LIMIT = 0.04;

/** A slowdown is a job's response time, from arrival to finish, divided by its lifetime. */
export interface Figures {
  meanSlowdown: number;
  p99Slowdown: number;
  slowdownDeviation: number;
  meanResponseTime: number;
  /** The share of slots taken, extras included, until the last job started. */
  meanLoad: number;
  /** The share of jobs that had to queue. */
  waitingShare: number;
}

export interface RunOptions {
  seed: number;
  jobs: number;
}

/** Runs an empty cluster until all of its jobs are done. */
export function measure(model: Model, policy: Policy, options: RunOptions): Figures {
  const slowdowns = new Float64Array(options.jobs);
  let [responseTime, waited, meanLoad] = [0, 0, 0];
  const simulation = new Simulation(model, policy, options, {
    started({ arrivedAt }, now) {
      waited += Number(now > arrivedAt);
      meanLoad = simulation.occupiedTime / now;
    },
    finished({ serial, arrivedAt, lifetime }, now) {
      responseTime += now - arrivedAt;
      slowdowns[serial] = (now - arrivedAt) / lifetime;
    },
  });
  simulation.runUntil(options.jobs);
  const { mean, deviation } = meanAndDeviation(slowdowns);
  return {
    meanSlowdown: mean,
    p99Slowdown: slowdowns.sort()[Math.ceil(0.99 * options.jobs) - 1] ?? mean,
    slowdownDeviation: deviation,
    meanResponseTime: responseTime / options.jobs,
    meanLoad,
    waitingShare: waited / options.jobs,
  };
}

/** The highest load that a policy can carry: the rate at which it starts work when the queue never empties. */
export function loadLimit(model: Model, policy: Policy, seed: number): number {
  const slots = model.workers * model.slots;
  const jobs = Math.max(BACKLOG_JOBS, 10 * slots);
  let [work, elapsed] = [0, 0];
  const simulation = new Simulation(
    { ...model, load: 1000 },
    policy,
    { seed, jobs },
    {
      started({ serial, results, lifetime }, now) {
        // The first jobs find an empty cluster, and start faster than any could later.
        if (serial < 2 * slots) [work, elapsed] = [0, -now];
        else work += results * lifetime;
        if (serial === jobs - 1) elapsed += now;
      },
    },
  );
  simulation.runUntil(jobs);
  return Math.min(1, (work * workloadOf(model).slowdown.mean) / (slots * elapsed));
}

export type Stability = { queue: 'stable' } | { queue: 'nearLimit' | 'unstable'; loadLimit: number };

/** An unstable queue grows without end, so its figures say only how long the run was. */
export function stabilityOf(model: Model, policy: Policy, seed: number, { waitingShare }: Figures): Stability {
  if (waitingShare < SUSPECT_WAITING_SHARE && model.load < 1) return { queue: 'stable' };
  const limit = loadLimit(model, policy, seed);
  if (model.load < limit * (1 - NEAR_LIMIT)) return { queue: 'stable' };
  return { queue: model.load < limit ? 'nearLimit' : 'unstable', loadLimit: limit };
}
