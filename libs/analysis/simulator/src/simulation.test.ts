import { all, auto, none, relaunch, small, speculate } from '@berth/redundancy';
import { describe, expect, it } from 'vitest';
import { loadLimit, measure } from './measure';
import { PAPER_MODEL, type Model } from './model';
import { reportPage } from './report';
import { Simulation } from './simulation';
import { runTrial } from './trial';

const model = (changes: Partial<Model> = {}) => ({ ...PAPER_MODEL, ...changes });
const slowdown = (changes: Partial<Model>, policy, jobs = 40_000) =>
  measure(model(changes), policy, { seed: 1, jobs }).meanSlowdown;
const expectWithin = (share: number, actual: number, wanted: number) =>
  expect(Math.abs(actual / wanted - 1), `${actual} against ${wanted}`).toBeLessThan(share);

it.each([
  ['no extras', 'coded', none, 1.997, 6.737],
  ['five extras', 'coded', all({ extras: 5 }), 1.168, 2.755],
  ['rate 2', 'coded', all({ rate: 2 }), 1.227, 3.47],
  ['rate 2', 'replicated', all({ rate: 2 }), 1.369, 4.681],
] as const)('gives the exact slowdown of an idle cluster with %s, %s', (_, mode, policy, pareto, dolly) => {
  expectWithin(0.01, slowdown({ mode, load: 0.01 }, policy), pareto);
  expectWithin(0.01, slowdown({ mode, load: 0.01, law: 'dolly' }, policy), dolly);
});

it("gives the paper's results under load", () => {
  expectWithin(0.02, slowdown({ load: 0.7 }, none), 1.999);
  expectWithin(0.02, slowdown({ load: 0.6 }, small(103)), 1.484);
  expectWithin(0.02, slowdown({ load: 0.5 }, relaunch(4.5)), 1.969);
  expectWithin(0.02, slowdown({ load: 0.5, mode: 'replicated' }, speculate), 1.862);
});

it('gives the response time of an M/G/1 queue when there is one slot', () => {
  const queue = model({ workers: 1, slots: 1, maxTasks: 1, lifetimeTail: 6, slowdownTail: 6 });
  const [mean, square] = [12 * 1.2, 150 * 1.5];
  const { meanResponseTime, meanLoad } = measure(queue, none, { seed: 1, jobs: 100_000 });
  expectWithin(0.02, meanResponseTime, mean + ((0.5 / mean) * square) / (2 * (1 - 0.5)));
  expectWithin(0.02, meanLoad, 0.5);
});

it('gives the same result for a seed, and another for the next', () => {
  const run = (seed: number) => measure(model(), auto, { seed, jobs: 1000 });
  expect(run(5)).toEqual(run(5));
  expect(run(6)).not.toEqual(run(5));
});

it.each(['coded', 'replicated'] as const)(
  'keeps the runs of a %s job on distinct workers, within their slots',
  (mode) => {
    const running = new Set();
    const simulation = new Simulation(
      model({ mode, load: 0.8, law: 'dolly' }),
      auto,
      { seed: 1, jobs: 1000 },
      {
        started: (job) => running.add(job),
        finished(job) {
          running.delete(job);
          const hosts = [...running].map((other) => other.running.map(({ worker }) => worker));
          expect(job.running).toEqual([]);
          expect(hosts.every((workers) => new Set(workers).size === workers.length)).toBe(true);
          expect(hosts.flat().every(({ runs }) => runs.length <= 10)).toBe(true);
        },
      },
    );
    simulation.runUntil(1000);
    expect(simulation.finished).toBe(1000);
  },
);

describe('an unstable queue', () => {
  it('is found by what the policy carries under a backlog', () => {
    expectWithin(0.03, loadLimit(model(), all({ extras: 5 }), 1), 0.51);
    expectWithin(0.03, loadLimit(model(), { ...all({ extras: 5 }), waitsForExtras: false }, 1), 0.96);
  });

  it('is named, and left off the curves', () => {
    const options = { seed: 1, jobs: 3000, runs: 1 };
    const trials = [0.3, 0.4, 0.7].map((load) => runTrial('all', model({ load }), options));
    expect(trials.map(({ queue }) => queue)).toEqual(['stable', 'stable', 'unstable']);
    expect(/points="(.*?)"/.exec(reportPage({ ...model(), ...options }, trials))[1].split(' ')).toHaveLength(2);
  });
});

it('finds a threshold for small near the best', () => {
  const { parameters } = runTrial('small', model({ load: 0.6 }), { seed: 1, jobs: 1, runs: 1 });
  expectWithin(0.2, parameters.threshold, 103);
});

it("does better than the paper's learner with auto and with the networks that ship", () => {
  const trial = (policy, load: number) =>
    runTrial(policy, model({ load }), { seed: 1, jobs: 20_000, runs: 1 }).meanSlowdown;
  expect(trial('learned', 0.5)).toBeLessThan(1.354);
  expect(trial('learned', 0.7)).toBeLessThan(1.584);
  expect(trial('auto', 0.5)).toBeLessThan(1.265);
  expect(trial('auto', 0.7)).toBeLessThan(1.47);
});
