import { isDecision, serviceNames, type Decision, type Draft, type ServiceName } from '@berth/contracts';
import type { Batch, FoldableEvent } from '@berth/decider';
import { deciders } from './deciders';
import type { History } from './history';
import { jsonDifference, type JsonDifference } from './json-difference';
import { TrailingFold } from './trailing-fold';

export interface Tally {
  /** Those that were computed again and came out the same. */
  batches: number;
  decisions: number;
  /** Batches that another version of the decider made. */
  skipped: number;
}

export interface Difference {
  /** Where the log has the decision, or should have it. */
  position: number;
  /** Absent for a decision that is part of no batch. */
  batch?: Batch & { service: string };
  /** Each is absent if that side has no decision here. */
  recorded?: Draft;
  computed?: Decision;
  /** The first field that differs, if both sides have a decision. */
  field?: JsonDifference;
}

export interface Verification {
  /** How many were read. Reading stops at the first difference. */
  events: number;
  services: Record<ServiceName, Tally>;
  difference?: Difference;
}

/** A batch while its decisions are being read. `computed` is absent if it is of another version. */
interface OpenBatch {
  batch: Batch & { service: string };
  first: number;
  tally: Tally;
  computed?: Decision[];
}

function compare(
  { batch, first, computed }: OpenBatch,
  { position, type, data }: FoldableEvent,
): Difference | undefined {
  if (!computed) return undefined;
  const index = position - first;
  const recorded = { type, data } as Draft;
  const field = computed[index] && jsonDifference(recorded, computed[index]);
  if (field || !computed[index]) return { position, batch, recorded, computed: computed[index], field };
  const surplus = index === batch.size - 1 ? computed[batch.size] : undefined;
  return surplus && { position: position + 1, batch, computed: surplus };
}

/** Computes each batch of each service again from the events before it, and stops at the first decision that differs. */
export async function verify(history: History, { trail }: { trail?: number } = {}): Promise<Verification> {
  const checkers = serviceNames.map((name) => ({
    decider: deciders[name],
    fold: new TrailingFold(deciders[name], history, trail),
    tally: { batches: 0, decisions: 0, skipped: 0 },
  }));
  const services = Object.fromEntries(checkers.map(({ decider, tally }) => [decider.name, tally]));
  const verification: Verification = { events: 0, services: services as Verification['services'] };

  async function open({ batch, position: first }: FoldableEvent): Promise<OpenBatch | undefined> {
    const checker = checkers.find(({ decider }) => decider.name === batch?.service);
    if (!batch || !checker) return undefined;
    const { decider, fold, tally } = checker;
    if (batch.version !== decider.version) return { batch, first, tally };
    const state = await fold.at(Math.min(batch.position, first - 1));
    decider.settle(state, batch.settled);
    return { batch, first, tally, computed: decider.decide(state, batch.nowMs) };
  }

  let current: OpenBatch | undefined;
  for await (const page of history()) {
    for (const event of page) {
      const { position, type, data } = event;
      verification.events++;
      if (!current && event.batch) current = await open(event);
      const stray = !current && isDecision(event) ? { position, recorded: { type, data } as Draft } : undefined;
      const difference = current ? compare(current, event) : stray;
      if (difference) return { ...verification, difference };
      if (current && position >= current.first + current.batch.size - 1) {
        const { tally, computed } = current;
        tally[computed ? 'batches' : 'skipped']++;
        tally.decisions += computed?.length ?? 0;
        current = undefined;
      }
      for (const { fold } of checkers) fold.offer(event);
    }
  }
  if (!current?.computed) return verification;
  const position = verification.events + 1;
  const missing = { position, batch: current.batch, computed: current.computed[position - current.first] };
  return { ...verification, difference: missing };
}
