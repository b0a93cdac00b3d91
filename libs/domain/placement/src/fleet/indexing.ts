import { compareText, SECOND_MS } from '@berth/contracts';
import { markDirty, wake, wakeAt } from '../queue/wakeups';
import { roomOf, isSameSize, WHOLE_GPU, type Candidate, type Traits } from '../search/candidate';
import { updateBookings, updateIndex } from '../search/fleet';
import { isNewNodeType } from '../search/large-enough';
import { reputationScore } from '../search/scores';
import type { Moment, State } from '../state';
import { availabilityOf, isOnProbation, type Node } from './node';

/** What a node scores until the reputation service says otherwise: that of its starting record. */
function startingScore({ policy: { reputation } }: State): number {
  return reputation.startingSuccess * reputation.successPoints;
}

function traitsOf({ fleet }: State, node: Node): Traits {
  const { labels = {}, capacity } = node.telemetry;
  const features = [...new Set(node.telemetry.features)].sort();
  const grows = features.includes('grow');
  const availability = availabilityOf(node);
  const runtimes = [...new Set(node.telemetry.runtimes)].sort();
  const gpuModels = [...new Set(capacity.gpus?.map(({ model }) => model))].sort();
  const mentioned = Object.entries(labels).filter(([key]) => fleet.labelKeys.has(key));
  mentioned.sort(([a], [b]) => compareText(a, b));
  const key = JSON.stringify([availability, runtimes, gpuModels, mentioned, features]);
  const known = fleet.pools.get(key)?.traits;
  return known ?? { key, availability, runtimes, gpuModels, features, grows, labels: Object.fromEntries(mentioned) };
}

function probationOf({ streaks }: State, node: Node): Candidate['probation'] {
  if (isOnProbation(node)) return node.trial === undefined ? 'open' : 'taken';
  return streaks.get(node.id)?.isDoubted ? 'open' : 'no';
}

function candidateOf(state: State, node: Node, traits = traitsOf(state, node)): Candidate {
  const { capacity } = node.telemetry;
  const { booked, reputation } = node;
  const fill = state.policy.placement.fill / 100;
  const [cpuMillis, memoryBytes] = [Math.floor(capacity.cpuMillis * fill), Math.floor(capacity.memoryBytes * fill)];
  // By id, never by place in the list: a device may vanish while a run still holds it.
  const devices = (capacity.gpus ?? []).map(({ id, model, memoryBytes }) => {
    return { id, model, memoryBytes, freeMillis: WHOLE_GPU - (booked.gpuMillis.get(id) ?? 0) };
  });
  return {
    id: node.id,
    traits,
    usable: { cpuMillis, memoryBytes, wholeGpus: devices.length, gpuMillis: devices.length > 0 ? WHOLE_GPU : 0 },
    free: roomOf({ cpuMillis: cpuMillis - booked.cpuMillis, memoryBytes: memoryBytes - booked.memoryBytes }, devices),
    attainable: { cpuMillis: cpuMillis - node.lasting.cpuMillis, memoryBytes: memoryBytes - node.lasting.memoryBytes },
    devices,
    ports: booked.ports,
    runs: node.runs.size,
    reputation: reputationScore(reputation?.score ?? startingScore(state)),
    probation: probationOf(state, node),
    paused: false,
    overrides: node.overrides,
    reservedFor: node.reservedFor,
  };
}

/** Also true when a node drops out, since a retry may have been waiting for it. */
function couldHelpWaitingWork(before: Candidate | undefined, after: Candidate): boolean {
  return (
    before?.traits.key !== after.traits.key ||
    before.runs > after.runs ||
    before.free.cpuMillis < after.free.cpuMillis ||
    before.free.memoryBytes < after.free.memoryBytes ||
    (before.probation === 'no' && after.probation !== 'no') ||
    (before.probation === 'taken' && after.probation !== 'taken') ||
    (before.reservedFor !== undefined && before.reservedFor !== after.reservedFor)
  );
}

/** For changes that free no room but may alter what is worth waiting for. One look at the next second serves a burst. */
function wakeSoon(state: State, before: Candidate, after: Candidate, moment: Moment): void {
  const atMs = (Math.floor(moment.timeMs / SECOND_MS) + 1) * SECOND_MS;
  const owner = after.reservedFor;
  if (owner && owner === before.reservedFor)
    wakeAt(state, { on: 'workload', key: owner.key }, 'reserved', atMs, moment);
  // Work that waits for the most memory that any node could give it may now settle for less.
  if (
    after.attainable.memoryBytes < before.attainable.memoryBytes ||
    after.attainable.cpuMillis < before.attainable.cpuMillis
  )
    wakeAt(state, { on: 'room' }, 'attainable', atMs, moment);
}

/** Brings the index level with a node. Call it after every change to one. */
export function reindex(state: State, node: Node, moment: Moment, changed?: 'bookings'): void {
  const before = state.fleet.candidates.get(node.id);
  const candidate = candidateOf(state, node, changed === 'bookings' ? before?.traits : undefined);
  if (couldHelpWaitingWork(before, candidate)) wake(state, { on: 'room' }, moment);
  if (before) wakeSoon(state, before, candidate, moment);
  if (before && changed === 'bookings') {
    updateBookings(state.fleet, candidate);
    return;
  }
  if (before && (before.traits.key !== candidate.traits.key || !isSameSize(before, candidate)))
    wake(state, { on: 'node' }, moment);
  for (const key of state.queue.tooWide) markDirty(state, key, moment);
  if (isNewNodeType(state.fleet, candidate)) wake(state, { on: 'configuration' }, moment);
  updateIndex(state.fleet, node.id, candidate);
}
