import { isDecision, serviceNames, type Decision, type Draft, type ServiceName } from '@berth/contracts';
import type { Batch, Decider, FoldableEvent } from '@berth/decider';
import { deciders as liveDeciders } from './deciders';
import { factsOf } from './facts';
import type { History } from './history';
import { jsonDifference, type JsonDifference } from './json-difference';
import { loadReleased } from './released';
import { TrailingFolds } from './trailing-folds';

export interface VerifyOptions {
  /** Deciders to use in place of the live ones. Each checks the batches of its own `version`. */
  deciders?: Partial<Record<ServiceName, Decider<unknown>>>;
  /** How many events the deciders' states stay behind the reader. */
  trail?: number;
}

export interface Tally {
  /** Those that were computed again and came out the same. */
  batches: number;
  decisions: number;
  /** Batches of a version that is neither live nor released. */
  skipped: number;
}

/** The skipped batches of one version of one service. */
export interface Unchecked {
  service: ServiceName;
  version: number;
  batches: number;
  /** The position of the first of them. */
  first: number;
}

export interface Difference {
  /** Where the log has the decision, or should have it. */
  position: number;
  /** Absent for a decision that is part of no batch. */
  batch?: Batch & { service: string };
  /** Each is absent if that side has no decision here. */
  recorded?: Draft;
  computed?: Decision;
  /** The first fact that differs, if both sides have a decision. */
  field?: JsonDifference;
}

export interface Verification {
  /** How many were read. Reading stops at the first difference. */
  events: number;
  services: Record<ServiceName, Tally>;
  unchecked: Unchecked[];
  difference?: Difference;
}

/** A batch while its decisions are being read. `computed` is absent if it is skipped. */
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
  const field = computed[index] && jsonDifference(factsOf(recorded), factsOf(computed[index]));
  if (field || !computed[index]) return { position, batch, recorded, computed: computed[index], field };
  const surplus = index === batch.size - 1 ? computed[batch.size] : undefined;
  return surplus && { position: position + 1, batch, computed: surplus };
}

function noteUnchecked(unchecked: Unchecked[], service: ServiceName, version: number, first: number): void {
  const known = unchecked.find((each) => each.service === service && each.version === version);
  if (known) known.batches++;
  else unchecked.push({ service, version, batches: 1, first });
}

/**
 * Computes each batch again from the events before it, with the decider of the batch's version, and stops at the first
 * decision whose facts differ.
 */
export async function verify(history: History, { deciders, trail }: VerifyOptions = {}): Promise<Verification> {
  const live = { ...liveDeciders, ...deciders };
  const folds = new TrailingFolds(history, trail);
  const services = Object.fromEntries(serviceNames.map((name) => [name, { batches: 0, decisions: 0, skipped: 0 }]));
  const verification: Verification = { events: 0, services: services as Verification['services'], unchecked: [] };

  async function open({ batch, position: first }: FoldableEvent): Promise<OpenBatch | undefined> {
    const service = serviceNames.find((name) => name === batch?.service);
    if (!batch || !service) return undefined;
    const { version } = batch;
    const tally = verification.services[service];
    const decider = version === live[service].version ? live[service] : (await loadReleased(service, version))?.decider;
    if (!decider) {
      tally.skipped++;
      noteUnchecked(verification.unchecked, service, version, first);
      return { batch, first, tally };
    }
    const state = await folds.stateAt(decider, Math.min(batch.position, first - 1));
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
        tally.batches += computed ? 1 : 0;
        tally.decisions += computed?.length ?? 0;
        current = undefined;
      }
      folds.offer(event);
    }
  }
  if (!current?.computed) return verification;
  const position = verification.events + 1;
  const missing = { position, batch: current.batch, computed: current.computed[position - current.first] };
  return { ...verification, difference: missing };
}
