import {
  asked,
  given,
  jobSubmitted,
  nodeReported,
  policyApplied,
  runFinished,
  scored,
  seeded,
  serviceApplied,
  startAll,
  succeeded,
  times,
} from '@berth/builders';
import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { decideWatched, placement } from '../placement';
import { refuseNode } from './filters';
import { byRank, Judge, totalOf } from './judge';

function randomFleet(random, size) {
  return times(size, (index) => {
    const id = `n${index}`;
    const model = random.pick(['A10', 'T4']);
    const gpus = times(random.pick([0, 0, 2, 4]), (device) => ({ id: String(device), model }));
    const labels = { zone: random.pick(['a', 'b', 'c']), host: id };
    return [
      nodeReported(id, { cpu: random.pick(['4', '8']), memory: random.pick(['8Gi', '16Gi']), gpus, labels }),
      ...(random.chance(0.2) ? [scored(id, random.pick([-8.3, 10, 13, 17.1]))] : []),
      ...(random.chance(0.1) ? [succeeded(id, { workload: `w${random.below(4)}` })] : []),
      ...(random.chance(0.02) ? [asked('overridden', id, { override: random.pick(['force', 'avoid']) })] : []),
      ...(random.chance(0.05) ? [asked('cordoned', id)] : []),
    ];
  }).flat();
}

function randomWork(random, serial) {
  const sometimes = (keys) => (random.chance(0.25) ? keys : {});
  const gpu = sometimes({ gpu: random.pick([0.3, 0.5, 1, 2]), ...sometimes({ gpuModels: ['T4'] }) });
  const document = {
    resources: { cpu: random.pick([0, 1, 3]), memory: random.pick(['1Gi', '5Gi']), ...gpu },
    ...sometimes({ spreadBy: 'zone' }),
    ...sometimes({ maxPerNode: 1 }),
    ...sometimes({ nodeLabels: { zone: 'a' } }),
  };
  const runs = 1 + random.below(25);
  return random.chance(0.5)
    ? serviceApplied(`s${serial}`, { ...document, replicas: runs })
    : jobSubmitted(`w${random.below(4)}`, { ...document, tasks: runs }, `j${serial}`);
}

function checkAgainstAScan({ fleet, judge, winner }) {
  const fitting = [...fleet.ids()].map((id) => fleet.get(id)).filter((node) => !refuseNode(node, judge.request));
  const [best] = fitting.map((node) => judge.rank(node)).sort(byRank);
  expect(winner?.node.id).toBe(best?.id);
  if (winner)
    expect(Math.max(...fitting.map((node) => totalOf(judge.parts(node, best))))).toBeCloseTo(
      totalOf(judge.parts(winner.node, best)),
      2,
    );
}

it.each(['spread', 'pack'])(
  'picks the node that a plain scan picks, which has the highest score, under %s',
  (strategy) => {
    let searches = 0;
    const property = fc.property(fc.integer(), fc.integer({ min: 1, max: 200 }), (seed, size) => {
      const random = seeded(seed);
      const rules = [{ nodeLabels: { zone: 'b' }, points: random.pick([0, 0.1, -3]) }];
      const log = given(placement, [policyApplied({ placement: { strategy, rules } }), ...randomFleet(random, size)]);
      for (let round = 0; round < 5; round++) {
        log.append(...times(3, (index) => randomWork(random, 3 * round + index)));
        decideWatched(log.state, log.nowMs, (attempt) => (searches++, checkAgainstAScan(attempt)));
        log.append(
          ...startAll(log)
            .filter(({ job }) => job && random.chance(0.4))
            .map((run) => runFinished(run)),
        );
      }
    });
    fc.assert(property, { seed: 1, numRuns: 10 });
    expect(searches).toBeGreaterThan(1000);
  },
);

it('judges a few dozen nodes of 5,000 to place a run', () => {
  const log = given(placement, [
    ...times(5000, (index) => nodeReported(`n${index}`)),
    serviceApplied('web', { replicas: 3000 }),
  ]);
  log.decide();
  const rank = vi.spyOn(Judge.prototype, 'rank');

  expect(log.append(jobSubmitted('build')).decide()).toMatchObject([{ type: 'berth.run.assigned' }]);
  expect(rank.mock.calls.length).toBeLessThan(50);
  rank.mockRestore();
});
