import { clearTimer, setTimer } from '@berth/decider';
import { reindex } from '../fleet/indexing';
import { cancelWakeup, wake, wakeAt } from '../queue/wakeups';
import type { Moment, State } from '../state';
import type { Reservation, TimedHold } from './hold';

/** A node has one reservation at most, so this replaces any other. */
export function addReservation(state: State, { node: id, owner }: Reservation, moment: Moment): void {
  const node = state.nodes.get(id);
  if (!node) return;
  node.reservedFor = owner;
  reindex(state, node, moment);
}

export function endReservation(state: State, id: string, owner: string, moment: Moment): void {
  const node = state.nodes.get(id);
  if (node?.reservedFor?.key !== owner) return;
  node.reservedFor = undefined;
  reindex(state, node, moment);
}

/** Replaces any hold with the same id. Waiting work is woken when it ends. */
export function addHold(state: State, id: string, hold: TimedHold, moment: Moment): void {
  state.holds.set(id, hold);
  setTimer(state.expiries.holds, { key: id, atMs: hold.untilMs });
  wakeAt(state, { on: 'room' }, id, hold.untilMs, moment);
}

export function endHold(state: State, id: string, moment: Moment): void {
  if (!state.holds.delete(id)) return;
  clearTimer(state.expiries.holds, id);
  cancelWakeup(state, { on: 'room' }, id);
  wake(state, { on: 'room' }, moment);
}
