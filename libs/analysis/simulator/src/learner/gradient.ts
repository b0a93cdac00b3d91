import type { Perceptron } from '@berth/redundancy';

/** Squared near the target and linear beyond 1, so that one very slow job cannot throw the network. */
export function huberLoss(error: number): number {
  return Math.abs(error) <= 1 ? error ** 2 / 2 : Math.abs(error) - 0.5;
}

/** Sums the gradient of the loss over a batch, by backpropagation. */
export class Gradient {
  readonly sums: Float64Array;
  /** The loss's derivative by each unit's sum. */
  private readonly blames: Float64Array[];

  constructor(private readonly network: Perceptron) {
    this.sums = new Float64Array(network.weights.length);
    this.blames = network.activations.map(({ length }) => new Float64Array(length));
  }

  /** Adds one example, in which only the output of `action` has a target, and returns its loss. */
  add(input: ArrayLike<number>, action: number, target: number): number {
    const { sums, blames } = this;
    const { weights, activations } = this.network;
    const error = (this.network.evaluate(input)[action] ?? 0) - target;
    blames
      .at(-1)
      ?.fill(0)
      .set([Math.max(-1, Math.min(1, error))], action);

    let layerEnd = weights.length;
    blames.reduceRight((above, blame, depth) => {
      const inputs = activations[depth] ?? blame;
      const stride = inputs.length + 1;
      layerEnd -= above.length * stride;
      blame.fill(0);
      for (let unit = 0; unit < above.length; unit++) {
        const share = above[unit] ?? 0;
        if (share === 0) continue;
        let at = layerEnd + unit * stride;
        for (let from = 0; from < inputs.length; from++, at++) {
          const activation = inputs[from] ?? 0;
          // ReLU passes nothing back through a unit that was off.
          if (activation === 0) continue;
          sums[at] = (sums[at] ?? 0) + share * activation;
          blame[from] = (blame[from] ?? 0) + share * (weights[at] ?? 0);
        }
        sums[at] = (sums[at] ?? 0) + share;
      }
      return blame;
    });
    return huberLoss(error);
  }
}
