import { MINUTE_MS } from '@berth/contracts';
import { setTimer } from '@berth/decider';
import { remindRoom } from './attention';
import { bookingOf } from './runs';
import { withRun } from './search/candidate';
import type { Fleet } from './search/fleet';
import type { Moment, Run, Service, State } from './state';

/*
 * The room that a replica leaves, by a crash or to make way for its successor, stays its service's for a moment.
 * Otherwise any waiting job could take it, and the service would be down until that job ended.
 */

/** A replica that keeps crashing does not get to hold a node idle. */
const MAX_CRASHES = 3;
const CLAIM_WITHIN_MS = MINUTE_MS;

function keyOf(service: Service, index: number): string {
  return `${service.key} ${index}`;
}

export function noteVacancy(state: State, service: Service, run: Run, moment: Moment): void {
  const { crashes = 0, notBeforeMs = 0 } = service.replicas.get(run.index) ?? {};
  if (crashes > MAX_CRASHES) return;
  const key = keyOf(service, run.index);
  const untilMs = Math.max(notBeforeMs, moment.timeMs);
  state.vacancies.set(key, { service: service.key, node: run.node, booking: bookingOf(run), untilMs });
  setTimer(state.expiries.vacancies, { key, atMs: untilMs + CLAIM_WITHIN_MS });
  remindRoom(state, key, untilMs, moment);
}

export function fillVacancy(state: State, service: Service, index: number): void {
  state.vacancies.delete(keyOf(service, index));
}

/** Keeps everyone out of the room of replicas that are backing off. */
export function holdVacancies(state: State, fleet: Fleet, nowMs: number): void {
  for (const { service, node: id, booking, untilMs } of state.vacancies.values()) {
    const node = nowMs < untilMs && state.workloads.get(service)?.deleted === false ? fleet.get(id) : undefined;
    if (node) fleet.replace(withRun(node, booking));
  }
}

/** The services that go before the queue, to take their own room back. */
export function claimants(state: State): Set<string> {
  return new Set(Array.from(state.vacancies.values(), ({ service }) => service));
}
