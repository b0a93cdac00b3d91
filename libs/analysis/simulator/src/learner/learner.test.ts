import { seeded } from '@berth/builders';
import { layerSizes, weightCount } from '@berth/contracts';
import { Perceptron } from '@berth/redundancy';
import { expect, it } from 'vitest';
import { PAPER_MODEL } from '../model';
import { adamStep } from './adam';
import { checkpoint, firstCheckpoint, meanSlowdownOf } from './checkpoint';
import { explore } from './exploration';
import { Gradient, huberLoss } from './gradient';
import { Trainer } from './trainer';

function trained(from, episodes: number) {
  const trainer = new Trainer(from);
  trainer.train(episodes);
  return checkpoint.parse(JSON.parse(JSON.stringify(trainer.checkpoint())));
}

it('has gradients that agree with finite differences, on both sides of the Huber bend', () => {
  const random = seeded(3);
  const sizes = layerSizes(3);
  const network = new Perceptron(
    sizes,
    Float64Array.from({ length: weightCount(sizes) }, () => random.next() - 0.5),
  );
  const examples = [0.4, -0.7, 3, -5].map((error, action) => {
    const input = [random.next(), -random.next(), 2 * random.next()];
    return { input, action, target: network.evaluate(input)[action] - error };
  });
  const gradient = new Gradient(network);
  for (const { input, action, target } of examples) gradient.add(input, action, target);

  const lossWith = (at: number, shift: number) => {
    const moved = new Perceptron(sizes, network.weights.with(at, network.weights[at] + shift));
    return examples.reduce(
      (sum, { input, action, target }) => sum + huberLoss(moved.evaluate(input)[action] - target),
      0,
    );
  };
  gradient.sums.forEach((slope, at) => expect(slope).toBeCloseTo((lossWith(at, 1e-6) - lossWith(at, -1e-6)) / 2e-6, 6));
  expect(gradient.sums.filter(Boolean).length).toBeGreaterThan(300);
});

it("takes a first step of Adam's rate, whatever the gradient's size", () => {
  const weights = new Float64Array(2);
  adamStep(weights, Float64Array.of(500, -0.02), { steps: 0, first: [], second: [] }, 0.01);
  expect([...weights]).toEqual([expect.closeTo(-0.01, 6), expect.closeTo(0.01, 6)]);
});

it('tries every action once before it favours the best', () => {
  const visits = {};
  const choices = Array.from({ length: 4 }, () => explore(visits, 'here', Float64Array.of(0, 1, 0)));
  expect(choices).toEqual([0, 1, 2, 1]);
});

it.each([1, 2, 3, 4, 5, 6] as const)('learns that extras pay on a quiet cluster, from state %i', (state) => {
  expect(meanSlowdownOf(trained(firstCheckpoint({ ...PAPER_MODEL, load: 0.2 }, state, 1), 6))).toBeLessThan(1.3);
});

it('is reproducible from its seed, also when it is resumed', () => {
  const twice = (seed: number) => trained(trained(firstCheckpoint(PAPER_MODEL, 2, seed), 1), 2);
  const first = twice(1);
  expect(first).toMatchObject({ episodes: 3, moments: { steps: 60 } });
  expect(twice(1)).toEqual(first);
  expect(twice(2).network.weights).not.toEqual(first.network.weights);
});

it('stops when the queue grows without end, and discards no job to hide it', () => {
  expect(() => trained(firstCheckpoint({ ...PAPER_MODEL, load: 2 }, 2, 1), 50)).toThrow(
    'The queue is unstable at load 2',
  );
});
