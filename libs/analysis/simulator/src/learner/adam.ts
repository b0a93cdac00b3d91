const FIRST_DECAY = 0.9;
const SECOND_DECAY = 0.999;
const EPSILON = 1e-8;

/** Running means of each weight's gradient and of its square. */
export interface Moments {
  steps: number;
  first: number[];
  second: number[];
}

/** One step of Adam (Kingma and Ba, arXiv 1412.6980). The gradient's scale cancels out, so a batch's sum will do. */
export function adamStep(weights: Float64Array, gradient: Float64Array, moments: Moments, rate: number): void {
  const { first, second } = moments;
  moments.steps += 1;
  const firstBias = 1 - FIRST_DECAY ** moments.steps;
  const secondBias = 1 - SECOND_DECAY ** moments.steps;
  gradient.forEach((slope, at) => {
    const mean = (first[at] = FIRST_DECAY * (first[at] ?? 0) + (1 - FIRST_DECAY) * slope);
    const square = (second[at] = SECOND_DECAY * (second[at] ?? 0) + (1 - SECOND_DECAY) * slope ** 2);
    weights[at] = (weights[at] ?? 0) - (rate * mean) / firstBias / (Math.sqrt(square / secondBias) + EPSILON);
  });
}
