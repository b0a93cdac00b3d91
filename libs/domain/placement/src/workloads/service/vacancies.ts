import { MINUTE_MS } from '@berth/contracts';
import { addHold, endHold } from '../../ledger/holds';
import type { Run } from '../../runs/run';
import type { Moment, State } from '../../state';
import type { Service } from './service';

/*
 * The room that a replica leaves, by a crash or to make way for its successor, stays its service's for a moment.
 * Otherwise any waiting job could take it, and the service would be down until that job ended.
 */

/** A replica that keeps crashing does not get to hold a node idle. */
const MAX_CRASHES = 3;
const CLAIM_WITHIN_MS = MINUTE_MS;

function holdId(service: Service, index: number): string {
  return `${service.key} ${index}`;
}

export function keepVacancy(state: State, service: Service, run: Run, moment: Moment): void {
  const { crashes = 0, notBeforeMs = 0 } = service.replicas.get(run.index) ?? {};
  if (crashes > MAX_CRASHES) return;
  const untilMs = Math.max(notBeforeMs, moment.timeMs);
  const hold = { type: 'vacancy', node: run.node, owner: service.key, amounts: run.booked, untilMs } as const;
  addHold(state, holdId(service, run.index), hold, moment, untilMs + CLAIM_WITHIN_MS);
}

export function fillVacancy(state: State, service: Service, index: number): void {
  endHold(state, holdId(service, index));
}
