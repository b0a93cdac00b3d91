const NO_UNITS = new Float64Array();

/** Fully connected layers, with ReLU between them. */
export class Perceptron {
  /** What each layer gave in the last `evaluate`, the input first. */
  readonly activations: Float64Array[];

  /** `weights` holds each layer in turn: for each of its units, a weight for each input and then a bias. */
  constructor(
    sizes: readonly number[],
    readonly weights: Float64Array,
  ) {
    this.activations = sizes.map((size) => new Float64Array(size));
  }

  /** The result holds until the next call. */
  evaluate(input: ArrayLike<number>): Float64Array {
    const { activations, weights } = this;
    let below = activations[0] ?? NO_UNITS;
    below.set(input);
    for (let depth = 1, at = 0; depth < activations.length; depth++) {
      const layer = activations[depth] ?? NO_UNITS;
      const isHidden = depth < activations.length - 1;
      const inputs = below.length;
      for (let unit = 0; unit < layer.length; unit++, at += inputs + 1) {
        let sum = weights[at + inputs] ?? 0;
        for (let from = 0; from < inputs; from++) sum += (weights[at + from] ?? 0) * (below[from] ?? 0);
        layer[unit] = isHidden && sum < 0 ? 0 : sum;
      }
      below = layer;
    }
    return below;
  }
}
