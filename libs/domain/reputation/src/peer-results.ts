import { remember } from '@berth/decider';
import { cohortOf, type Failure } from './entry';
import { revise } from './nodes';
import type { ReputationState, Cohort, PeerResult } from './state';

/*
 * Collects the evidence about a failure: the results of the same workload and branch on other nodes (its peers), from
 * before the failure and from after it.
 */

/** A failure is compared with so many results from before it, and with as many from after it. */
export const MAX_PEER_RESULTS = 8;
const MAX_AWAITING_NODES = 32;
const MAX_COHORTS = 10_000;

/**
 * A peer that has failed keeps counting as failed, since its later success may only mean that the workload was mended.
 */
function addEvidence(failure: Failure, peer: PeerResult): void {
  const { node } = peer;
  if (failure.failedOn.includes(node)) return;
  if (peer.succeeded) {
    if (!failure.succeededOn.includes(node)) failure.succeededOn.push(node);
    failure.provenElsewhere ||= peer.siblingGroup === failure.siblingGroup || peer.atMs >= failure.atMs;
  } else {
    failure.failedOn.push(node);
    failure.succeededOn = failure.succeededOn.filter((other) => other !== node);
    failure.outlivedOn = failure.outlivedOn.filter((other) => other !== node);
  }
}

function isComparable({ policy }: ReputationState, failure: Failure, peer: PeerResult): boolean {
  return Math.abs(peer.atMs - failure.atMs) <= policy.evidenceWithinMs;
}

/** Adds a result to the evidence of a node's failures that await more. Returns whether any of them still does. */
function updateFailuresOf(state: ReputationState, id: string, key: string, peer: PeerResult): boolean {
  const open = (state.nodes.get(id)?.history ?? []).filter(
    (entry): entry is Failure => entry.kind === 'failure' && entry.awaited > 0 && cohortOf(entry) === key,
  );
  for (const failure of open) {
    // A second bad node fails fast, and its repeated failures must not fill the evidence before any success arrives.
    if (!isComparable(state, failure, peer) || (!peer.succeeded && failure.failedOn.includes(peer.node))) continue;
    addEvidence(failure, peer);
    failure.awaited -= 1;
    revise(state, id, failure);
  }
  return open.some(({ awaited }) => awaited > 0);
}

/**
 * Adds a run's result to the evidence about its cohort's failures on other nodes. If the run is a `failure` itself, it
 * gets their results as its own evidence.
 */
export function compareWithPeers(state: ReputationState, key: string, peer: PeerResult, failure?: Failure): void {
  const { node } = peer;
  const cohort: Cohort = state.cohorts.get(key) ?? { results: [], awaitingNodes: [], updatedAtMs: 0 };
  const others = cohort.results.filter((other) => other.node !== node);
  cohort.awaitingNodes = cohort.awaitingNodes.filter((id) =>
    id === node ? !failure : updateFailuresOf(state, id, key, peer),
  );
  if (failure) {
    for (const other of others.filter((other) => isComparable(state, failure, other))) addEvidence(failure, other);
    cohort.awaitingNodes = [...cohort.awaitingNodes, node].slice(-MAX_AWAITING_NODES);
  }

  const own = cohort.results.find((other) => other.node === node);
  cohort.results = [...others, own && own.atMs > peer.atMs ? own : peer].slice(-MAX_PEER_RESULTS);
  cohort.updatedAtMs = state.timeMs;
  remember(state.cohorts, key, cohort, MAX_COHORTS);
}
