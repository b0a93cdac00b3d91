/** `2026-01-31T12:00:00.123Z` is `2026-01-31T12:00:00Z`. */
export function toSecond(time: string): string {
  return time.replace(/\.\d+Z$/, 'Z');
}
