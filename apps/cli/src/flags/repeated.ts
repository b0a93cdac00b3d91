/** Parses `--type a --type b` as `--type a,b`. Commander by itself would keep only the last. */
export function joinRepeats(value: string, earlier: string | undefined): string {
  return earlier === undefined ? value : `${earlier},${value}`;
}

export function splitList(text: string): string[] {
  return text.split(',').map((item) => item.trim());
}

/** For values that may hold a comma, such as the names of files. */
export function collectRepeats(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}
