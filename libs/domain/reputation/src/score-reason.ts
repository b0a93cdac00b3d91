import type { View } from '@berth/decider';
import { explainVerdict, type Verdicts } from './blame';
import type { Entry } from './entry';
import type { ChangeReason } from './reasons';
import { publishedScore, rounded } from './score';
import type { Node, ReputationPolicy } from './state';

/** How an entry counts against its node, and why. Undefined for a success. */
export function explainEntry(
  entry: View<Entry>,
  verdicts: Verdicts,
): { blame: number; reason: ChangeReason } | undefined {
  if (entry.kind === 'success') return undefined;
  if (entry.kind === 'failure') {
    const verdict = verdicts.get(entry);
    return verdict && { blame: rounded(verdict.blame), reason: explainVerdict(entry, verdict) };
  }
  if (entry.culprit === undefined) return { blame: 1, reason: { code: 'outage', message: 'The node was lost.' } };
  const message = `The node was lost under a task of ${entry.culprit} that brought down other nodes too.`;
  return { blame: 0, reason: { code: 'broughtDown', message } };
}

function causeOf(entry: View<Entry>, verdicts: Verdicts, isFalling: boolean): ChangeReason | undefined {
  const explained = explainEntry(entry, verdicts);
  if (explained) return explained.blame > 0 === isFalling ? explained.reason : undefined;
  if (entry.kind !== 'success') return undefined;

  const { workload, thermalSpike, relativeDuration = 1 } = entry;
  if (!isFalling) return { code: 'succeeded', message: `${workload} succeeded here.` };
  if (thermalSpike) return { code: 'thermalSpike', message: `The node heated up under ${workload}.` };
  if (relativeDuration <= 1) return undefined;
  return { code: 'slow', message: `${workload} took ${rounded(relativeDuration)} times as long as on other nodes.` };
}

/**
 * Why a score has moved: the latest entry that moves it in that direction, among those that are new or have new
 * evidence.
 */
export function scoreReason(
  node: View<Node>,
  verdicts: Verdicts,
  score: number,
  policy: ReputationPolicy,
): ChangeReason {
  const previous = publishedScore(node, policy);
  const causes = node.history
    .filter((entry) => entry.revisedAt > node.standing.scoredAt)
    .map((entry) => causeOf(entry, verdicts, score < previous));
  const { code, message } = causes.findLast((cause) => cause !== undefined) ?? {
    code: 'drifted',
    message: 'Its record has faded with time, or is weighed by a new policy.',
  };
  return { code, message: `${message} Its score goes from ${previous} to ${score}.`, previous };
}
