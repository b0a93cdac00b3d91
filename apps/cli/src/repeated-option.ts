/** Parses `--type a --type b` as `--type a,b`. Commander by itself would keep only the last. */
export function joinRepeats(value: string, earlier: string | undefined): string {
  return earlier === undefined ? value : `${earlier},${value}`;
}
