import { familyOf, type LogEvent } from '@berth/contracts';
import { runOn } from '../runs/run';
import { MAX_FAMILIAR_SUCCESSES } from '../search/scores';
import type { State } from '../state';

const MAX_FAMILIES = 10_000;
/** Each of them is judged for every placement. */
const MAX_NODES = 32;

/** Sets a key as the most recent one. Unlike `remember`, it drops just the least recent to stay within `limit`. */
function setRecent<Value>(map: Map<string, Value>, key: string, value: Value, limit: number): void {
  map.delete(key);
  map.set(key, value);
  if (map.size <= limit) return;
  const [oldest = ''] = map.keys();
  map.delete(oldest);
}

/** A node that a family has succeeded on probably has its caches, whoever started that run. */
export function evolveFamiliarity(state: State, { node, data }: LogEvent<'berth.run.finished'>): void {
  if (data.result !== 'succeeded' || !state.nodes.get(node)?.telemetry.runtimes.length) return;
  const family = runOn(state, node, data.runId)?.family ?? familyOf(data);
  const successes = state.familiarity.get(family) ?? new Map<string, number>();
  setRecent(successes, node, Math.min((successes.get(node) ?? 0) + 1, MAX_FAMILIAR_SUCCESSES), MAX_NODES);
  setRecent(state.familiarity, family, successes, MAX_FAMILIES);
}
