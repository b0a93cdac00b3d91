import { remember } from '@berth/decider';
import { subjectOf, type Failure } from './entry';
import { revise } from './nodes';
import type { ReputationState, Subject, Witness } from './state';

/* Runs of the same workload and branch on other nodes show whose fault a failure is, whether before or after it. */

/** How many witnesses a failure hears from before it, and again from after it. */
export const WITNESSES = 8;
const MAX_SUSPECTS = 32;
const MAX_SUBJECTS = 10_000;

/** A node that failed too stays on that side: its later success may only mean that the workload was mended. */
function hear(failure: Failure, witness: Witness): void {
  const { node } = witness;
  if (failure.failedOn.includes(node)) return;
  if (witness.succeeded) {
    if (!failure.succeededOn.includes(node)) failure.succeededOn.push(node);
    failure.provenElsewhere ||= witness.version === failure.version || witness.atMs >= failure.atMs;
  } else {
    failure.failedOn.push(node);
    failure.succeededOn = failure.succeededOn.filter((other) => other !== node);
    failure.outlivedOn = failure.outlivedOn.filter((other) => other !== node);
  }
}

function canHear({ policy }: ReputationState, failure: Failure, witness: Witness): boolean {
  return Math.abs(witness.atMs - failure.atMs) <= policy.evidenceWithinMs;
}

/** Puts a result before one node's open failures. False once none is left. */
function tellSuspect(state: ReputationState, id: string, key: string, witness: Witness): boolean {
  const open = (state.nodes.get(id)?.history ?? []).filter(
    (entry): entry is Failure => entry.kind === 'failure' && entry.awaited > 0 && subjectOf(entry) === key,
  );
  for (const failure of open) {
    // A second bad node fails fast, and must not use up the hearing before any success arrives.
    if (!canHear(state, failure, witness) || (!witness.succeeded && failure.failedOn.includes(witness.node))) continue;
    hear(failure, witness);
    failure.awaited -= 1;
    revise(state, id, failure);
  }
  return open.some(({ awaited }) => awaited > 0);
}

/** Weighs one result as evidence about other nodes' failures and, if it is a `failure`, theirs about it. */
export function testify(state: ReputationState, key: string, witness: Witness, failure?: Failure): void {
  const { node } = witness;
  const subject: Subject = state.subjects.get(key) ?? { witnesses: [], suspects: [], heardAtMs: 0 };
  const others = subject.witnesses.filter((other) => other.node !== node);
  subject.suspects = subject.suspects.filter((id) => (id === node ? !failure : tellSuspect(state, id, key, witness)));
  if (failure) {
    for (const other of others.filter((other) => canHear(state, failure, other))) hear(failure, other);
    subject.suspects = [...subject.suspects, node].slice(-MAX_SUSPECTS);
  }

  const own = subject.witnesses.find((other) => other.node === node);
  subject.witnesses = [...others, own && own.atMs > witness.atMs ? own : witness].slice(-WITNESSES);
  subject.heardAtMs = state.timeMs;
  remember(state.subjects, key, subject, MAX_SUBJECTS);
}
