import { compareText, MINUTE_MS } from '@berth/contracts';
import { clearTimer, setTimer } from '@berth/decider';
import { labelOf } from '../search/request';
import type { Moment, State } from '../state';
import { reindex } from './indexing';

/*
 * The index splits nodes into pools by the labels that work or a rule mentions, and every search looks at every pool.
 * A label such as a host's name makes a pool of each node, so it leaves the index when its last user has gone.
 */

/** Putting a label in or taking it out touches every node. One that is wanted again this soon stays in for as long. */
const LINGER_MS = MINUTE_MS;

function setIndexed(state: State, key: string, indexed: boolean, moment: Moment): void {
  const { labelKeys } = state.fleet;
  if (labelKeys.has(key) === indexed) return;
  if (indexed) labelKeys.add(key);
  else labelKeys.delete(key);
  for (const node of state.nodes.values()) {
    if (labelOf(node.telemetry.labels ?? {}, key) !== undefined) reindex(state, node, moment);
  }
}

/** One user of labels, who had `before`, now has `after`. */
export function changeLabelUse(
  state: State,
  before: readonly string[],
  after: readonly string[],
  moment: Moment,
): void {
  // Sorted, since the order of a document's keys depends on where it was read from, and that of the pools must not.
  for (const key of after.toSorted(compareText)) {
    const use = state.labelUses.get(key);
    state.labelUses.set(key, {
      users: (use?.users ?? 0) + 1,
      lingers: use !== undefined && (use.lingers || use.users === 0),
    });
    clearTimer(state.expiries.labels, key);
    setIndexed(state, key, true, moment);
  }
  for (const key of before.toSorted(compareText)) {
    const use = state.labelUses.get(key);
    if (!use || --use.users > 0) continue;
    setTimer(state.expiries.labels, { key, atMs: moment.timeMs + LINGER_MS });
    if (!use.lingers) setIndexed(state, key, false, moment);
  }
}

export function forgetLabel(state: State, key: string, moment: Moment): void {
  state.labelUses.delete(key);
  setIndexed(state, key, false, moment);
}
