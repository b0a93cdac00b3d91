import { count, formatDuration, type LogEvent, type Spared, type TrustStatus } from '@berth/contracts';
import { pow, type View } from '@berth/decider';
import { explainVerdict, hasControl, isCleared, isNodesFault, weightOf, type Verdicts } from './blame';
import { streaksOf, type Entry, type Failure } from './entry';
import { isIndispensable } from './fleet';
import { noteFleetChange, takesWork } from './nodes';
import { Places } from './places';
import type { ChangeReason } from './reasons';
import { startingAverages, type Judged } from './score';
import type { Node, ReputationPolicy, ReputationState } from './state';

export interface StatusChange {
  status: TrustStatus;
  reason: ChangeReason;
  /** Why the status stays as it is, though the node deserves a quarantine. */
  spared?: Spared;
  /** The node whose place in quarantine it takes. */
  displaces?: string;
}

function coolOffMs(quarantines: number, policy: ReputationPolicy): number {
  return Math.min(
    policy.coolOffMs * pow(2, Math.min(quarantines - 1, 40)),
    Math.max(policy.maxCoolOffMs, policy.coolOffMs),
  );
}

export function coolOffEndsAtMs({ standing }: View<Node>, policy: ReputationPolicy): number | undefined {
  return standing.status === 'quarantined' ? standing.sinceMs + coolOffMs(standing.quarantines, policy) : undefined;
}

/** The runs since the node got its status, without outcomes that were old when they arrived. */
function freshRuns({ history, standing }: View<Node>, policy: ReputationPolicy): View<Entry>[] {
  return history.filter(
    ({ kind, position, loggedAtMs, atMs }) =>
      kind !== 'outage' && position > standing.position && loggedAtMs - atMs <= policy.freshForMs,
  );
}

/** The failures that call for a quarantine, or none. On probation, one is enough unless the node is cleared of it. */
export function quarantineCauses(node: View<Node>, verdicts: Verdicts, policy: ReputationPolicy): View<Failure>[] {
  const isTrial = node.standing.status === 'probation';
  // No failure weighs more than 1.
  if (verdicts.size < (isTrial ? 1 : policy.quarantineAfter)) return [];
  const streak = streaksOf(freshRuns(node, policy)).at(-1) ?? [];
  if (isTrial) return streak.filter((failure) => !isCleared(verdicts.get(failure)));

  const causes = streak.filter((failure) => isNodesFault(verdicts.get(failure)));
  const weight = causes.reduce((sum, failure) => sum + weightOf(failure, verdicts.get(failure)), 0);
  return weight >= policy.quarantineAfter && isSure(causes, verdicts) ? causes : [];
}

/** A job's bad inputs often lie together, and the node that fails the first is free to take the rest. */
function isSure(causes: View<Failure>[], verdicts: Verdicts): boolean {
  const [first] = causes;
  const standsAlone = (failure: View<Failure>): boolean =>
    failure.assignedAt === undefined || ['retrySucceeded', 'nodeFault'].includes(verdicts.get(failure)?.finding ?? '');
  return (
    causes.some((failure) => standsAlone(failure) || failure.siblingGroup !== first?.siblingGroup) ||
    hasControl(causes, 'siblings')
  );
}

/** A task from before its quarantine is no trial. */
function hasPassedTrial(node: View<Node>, policy: ReputationPolicy): boolean {
  const latest = freshRuns(node, policy).at(-1);
  return latest?.kind === 'success' && (latest.assignedAt ?? Infinity) > node.standing.position;
}

function release(
  state: View<ReputationState>,
  { node, verdicts }: Judged,
  places: Places,
  nowMs: number,
): StatusChange | undefined {
  const { firstCausePosition, quarantines } = node.standing;
  const failures = [...verdicts].filter(([{ position }]) => position >= firstCausePosition);
  if (failures.length > 0 && failures.every(([, verdict]) => isCleared(verdict))) {
    const message = 'The work that failed here fails on other nodes too.';
    return { status: quarantines > 1 ? 'probation' : 'trusted', reason: { code: 'cleared', message } };
  }
  if (nowMs >= (coolOffEndsAtMs(node, state.policy) ?? Infinity)) {
    const waitedMs = coolOffMs(quarantines, state.policy);
    const trial = takesWork(node) ? 'it gets a trial run' : 'the next run that it reports is its trial';
    const message = `Its cool-off of ${formatDuration(waitedMs)} is over, so ${trial}.`;
    return { status: 'probation', reason: { code: 'coolOffEnded', message, coolOffMs: waitedMs } };
  }
  if (isIndispensable(state, node, places.taken)) {
    return { status: 'probation', reason: { code: 'lastNode', message: 'Some work can run on no other node.' } };
  }
  return undefined;
}

function spare({ standing }: View<Node>, code: Spared, cause: string): StatusChange {
  const why = {
    lastNode: 'It is still used, since some work can run on no other node.',
    quarantineFull:
      'It is still used, for one run at a time, since the quarantine is full (reputation.maxQuarantined). Cordon it to stop that.',
  };
  return { status: standing.status, spared: code, reason: { code, message: `${cause} ${why[code]}` } };
}

function quarantine(
  state: View<ReputationState>,
  { node, verdicts }: Judged,
  places: Places,
  nowMs: number,
): StatusChange | undefined {
  const { policy } = state;
  const causes = policy.maxQuarantined === 0 ? [] : quarantineCauses(node, verdicts, policy);
  const latest = causes.at(-1);
  const verdict = latest && verdicts.get(latest);
  if (!latest || !verdict || nowMs - latest.loggedAtMs > policy.evidenceWithinMs) return undefined;

  const isTrial = node.standing.status === 'probation';
  const cause = isTrial
    ? `Its trial run of ${latest.workload} failed.`
    : `It is to blame for ${count(causes.length, 'failure')} in a row. ${explainVerdict(latest, verdict).message}`;
  const displaces = places.isFull ? places.displacedBy(node.id) : undefined;
  const others = displaces === undefined ? places.taken : new Set([...places.taken].filter((id) => id !== displaces));
  if (isIndispensable(state, node, others)) return spare(node, 'lastNode', cause);
  if (places.isFull && displaces === undefined) return spare(node, 'quarantineFull', cause);

  const waitMs = coolOffMs(node.standing.quarantines + 1, policy);
  const sequel = takesWork(node)
    ? `It gets no work for ${formatDuration(waitMs)}.`
    : 'Berth does not place its work. Take it out of your pool.';
  const reason: ChangeReason = {
    code: isTrial ? 'trialFailed' : 'failureStreak',
    message: `${cause} ${sequel}`,
    runIds: causes.map(({ runId }) => runId),
    coolOffMs: waitMs,
  };
  return { status: 'quarantined', reason, displaces };
}

function decideStatus(
  state: View<ReputationState>,
  judged: Judged,
  places: Places,
  nowMs: number,
): StatusChange | undefined {
  const { node } = judged;
  if (node.trustedAt !== undefined) {
    return {
      status: 'trusted',
      reason: { code: 'trusted', message: 'An operator trusts it, so its record starts afresh.' },
    };
  }
  const { status } = node.standing;
  if (status === 'quarantined') return release(state, judged, places, nowMs);
  if (status === 'probation' && hasPassedTrial(node, state.policy)) {
    return { status: 'trusted', reason: { code: 'trialSucceeded', message: 'Its trial run succeeded.' } };
  }
  return quarantine(state, judged, places, nowMs);
}

/** By node. The quarantined go first, since they may free a place, and then the worst. */
export function decideStatuses(state: View<ReputationState>, due: Judged[], nowMs: number): Map<string, StatusChange> {
  const places = new Places(state, nowMs);
  const changes = new Map<string, StatusChange>();
  const isFree = ({ node }: Judged): number => Number(node.standing.status !== 'quarantined');
  for (const judged of due.toSorted((a, b) => isFree(a) - isFree(b) || a.score - b.score)) {
    const { id } = judged.node;
    const change = decideStatus(state, judged, places, nowMs);
    if (!change) continue;
    changes.set(id, change);
    places.apply(id, change.status);
    if (change.displaces === undefined) continue;
    const message = `${id} has more need of its place in quarantine, so it gets a trial run.`;
    changes.set(change.displaces, { status: 'probation', reason: { code: 'displaced', message } });
    places.apply(change.displaces, 'probation');
  }
  return changes;
}

/** Forgets the node's record. Its status changes when that is published. */
export function evolveTrusted(state: ReputationState, event: LogEvent<'berth.node.trusted'>): void {
  const node = state.nodes.get(event.data.node);
  if (!node) return;
  node.history = [];
  node.earlierOutages = undefined;
  node.finalAverages = startingAverages(event.timeMs);
  node.trustedAt = event.position;
  state.touched.add(node.id);
}

export function evolveStanding(state: ReputationState, event: LogEvent<'berth.reputation.changed'>): void {
  const { score, status, spared, reason, asOf = event.position } = event.data;
  const node = state.nodes.get(event.data.node);
  if (!node) return;
  state.touched.add(node.id);
  node.standing.score = score;
  node.standing.scoredAt = asOf;
  if (spared !== node.standing.spared?.code) node.standing.spared = spared && { code: spared, reason };
  const isTrusted = reason.code === 'trusted';
  if (status === node.standing.status && !isTrusted) return;

  const runIds: unknown[] = Array.isArray(reason.runIds) ? reason.runIds : [];
  const firstCause = node.history.find((entry) => entry.kind === 'failure' && runIds.includes(entry.runId));
  // Failures of which it has been cleared count again if later evidence turns.
  const wasCleared = reason.code === 'cleared' && status === 'trusted';
  const position = wasCleared ? Math.max(0, node.standing.firstCausePosition - 1) : asOf;
  // A quarantine of which it has been cleared does not lengthen the next.
  const added = reason.code === 'cleared' ? -1 : Number(status === 'quarantined');
  node.standing = {
    ...node.standing,
    status,
    reason,
    position: isTrusted ? (node.trustedAt ?? asOf) : position,
    sinceMs: event.timeMs,
    quarantines: status === 'trusted' ? 0 : node.standing.quarantines + added,
    firstCausePosition: firstCause?.position ?? 0,
  };
  if (isTrusted && asOf >= (node.trustedAt ?? 0)) node.trustedAt = undefined;
  if (status === 'quarantined') state.quarantined.add(node.id);
  else state.quarantined.delete(node.id);
  noteFleetChange(state, event);
}
