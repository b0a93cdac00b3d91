import { seeded } from '@berth/builders';
import { expect, it } from 'vitest';
import { forecast } from './forecast';
import { countRun, Law, newTally } from './law';

/** Runs whose chance of lasting past x is 1/x³, each stopped at a random time if it gets that far. */
function paretoLaw(stopAt: (random: number) => number) {
  const random = seeded(1);
  const tally = newTally();
  for (let run = 0; run < 2_000_000; run++) {
    const [duration, limit] = [(1 - random.next()) ** (-1 / 3), stopAt(random.next())];
    countRun(tally, Math.min(duration, limit), duration < limit ? 'finished' : 'stopped', Infinity);
  }
  return new Law(tally);
}

const fresh = (runs: number, tasks = runs) => Array.from({ length: runs }, (_, at) => ({ index: at % tasks, age: 0 }));
const expectNear = (actual: number, wanted: number) => expect(Math.abs(actual / wanted - 1)).toBeLessThan(0.03);

it('learns the true law although most runs are stopped before they end', () => {
  const law = paretoLaw((random) => 0.5 + 3 * random ** 3);
  for (const time of [1.2, 1.5, 2, 3]) expectNear(law.lasting(time), time ** -3);
  expectNear(law.outlasted(0.5), 2 ** (1 / 3));
});

it('thinks no duration impossible, with no history or far beyond it', () => {
  const tally = newTally();
  expect(new Law(tally).lasting(50)).toBeGreaterThan(0);
  countRun(tally, 0, 'finished', 1000);
  expect(new Law(tally).lasting(1e12)).toBeGreaterThan(0);
});

it('follows a change in the work, in bounded memory', () => {
  const tally = newTally();
  for (const duration of [100, 700]) for (let run = 0; run < 2000; run++) countRun(tally, duration, 'finished', 1000);
  expect(new Law(tally).outlasted(0.8)).toBeGreaterThan(650);
  for (let power = -50; power < 100; power += 0.01) countRun(tally, 2 ** power, 'finished', 1000);
  expect(tally.bins.size).toBeLessThan(450);
});

it('forecasts the order statistics of the law', () => {
  const law = paretoLaw(() => Infinity);
  // The kth of n Pareto runs takes the product of 3i/(3i−1) for i from n−k+1 to n.
  const second = forecast('coded', law, fresh(4), 2);
  expectNear(second.time, (12 / 11) * (9 / 8));
  expectNear(second.runTime, 12 / 11 + 3 * (12 / 11) * (9 / 8));
  // The faster of two copies has exponent 6.
  const doubled = forecast('replicated', law, fresh(4, 2), 2);
  expectNear(doubled.time, (12 / 11) * (6 / 5));
  expectNear(doubled.runTime, 4 * (6 / 5));
});

it('copies the task that has the most left to run', () => {
  const runs = [
    { index: 7, age: 1.1 },
    { index: 8, age: 6 },
  ];
  expect(
    forecast(
      'replicated',
      paretoLaw(() => Infinity),
      runs,
      2,
    ).addExtra(),
  ).toBe(8);
});
