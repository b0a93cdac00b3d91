/** The nearest-rank percentile: `percentile([4, 1, 3, 2], 50)` is 2. Undefined for no values. */
export function percentile(values: readonly number[], percent: number): number | undefined {
  return values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
}
