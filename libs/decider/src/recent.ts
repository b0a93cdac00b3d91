/**
 * Sets `key` as the most recent of a map that holds at most `limit` entries, and returns the entries that made room.
 * The oldest twentieth goes at once, since finding a map's first entry gets slower with each one deleted.
 */
export function remember<Value>(map: Map<string, Value>, key: string, value: Value, limit: number): [string, Value][] {
  map.delete(key);
  map.set(key, value);
  const dropped: [string, Value][] = [];
  if (map.size <= limit) return dropped;
  for (const entry of map) {
    if (dropped.length >= limit / 20) break;
    dropped.push(entry);
    map.delete(entry[0]);
  }
  return dropped;
}

export function forgetWhere<Value>(map: Map<string, Value>, isStale: (value: Value) => boolean): void {
  for (const [key, value] of map) {
    if (isStale(value)) map.delete(key);
  }
}
