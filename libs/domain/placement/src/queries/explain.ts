import { compareText, formatTime, type Explanation, type NodeVerdict } from '@berth/contracts';
import type { Pass } from '@berth/decider';
import { runCycle, takeTurn } from '../cycle/cycle';
import { Plan, type SearchResult } from '../cycle/plan';
import { decideWatched } from '../placement';
import { claimedNodesOf } from '../preemption/claims';
import { sameJson } from '../same-json';
import type { Candidate } from '../search/candidate';
import { refuseNode } from '../search/filters';
import { byRank, describeParts, totalOf } from '../search/judge';
import { describeRefusal, listRefusals, nearness, type Refusal, type RefusalCounts } from '../search/refusal';
import { fitsNoEmptyNode, refuseWhenEmpty } from '../search/when-empty';
import type { StateView } from '../state';
import { withTeamsAhead } from '../teams/view';
import { describeNodes } from '../wording';
import { kindOf, kinds } from '../workloads/kinds';
import { aboutWorkload } from '../workloads/workload';
import { explainOutlook } from './outlook';

const MAX_NODES = 10;

type Verdicts = Pick<Explanation, 'nodes' | 'omitted' | 'refusals'>;

/** Puts the very filters and scores of a search to every node, where the search looked only at those that could win. */
function verdictsOf({ fleet, judge, winner }: SearchResult, only: string | undefined): Verdicts {
  const fitting: Candidate[] = [];
  const refused: { id: string; refusal: Refusal }[] = [];
  const counts: RefusalCounts = {};
  const refuse = !winner && fitsNoEmptyNode(fleet, judge.request) ? refuseWhenEmpty : refuseNode;
  for (const id of fleet.ids()) {
    const node = fleet.get(id);
    const refusal = node && refuse(node, judge.request);
    if (refusal) counts[refusal.code] = (counts[refusal.code] ?? 0) + 1;
    if (only !== undefined && id !== only) continue;
    if (refusal) refused.push({ id, refusal });
    else if (node) fitting.push(node);
  }

  const scored = (node: Candidate): NodeVerdict => {
    const best = winner?.node ?? node;
    const parts = judge.parts(node, judge.rank(best));
    const [score, bestScore] = [totalOf(parts), totalOf(judge.parts(best))];
    const tied = judge.rank(node).points === judge.rank(best).points && score === bestScore;
    const against = tied ? `, as does ${best.id}, whose id comes first` : `, against ${bestScore} for ${best.id}`;
    const message = `${node.id} scores ${score} (${describeParts(parts)})${node === best ? '' : against}`;
    return {
      node: node.id,
      verdict: node === best ? 'chosen' : tied ? 'tied' : 'outscored',
      reason: { code: 'score', message, score, parts },
    };
  };
  const refusedVerdict = ({ id, refusal }: (typeof refused)[number]): NodeVerdict => {
    const node = fleet.get(id);
    const asIfEmpty = node && !sameJson(refusal, refuseNode(node, judge.request) ?? null);
    const message = `${id} ${describeRefusal(refusal)}${asIfEmpty ? ', even when empty' : ''}`;
    return { node: id, verdict: 'refused', reason: { ...refusal, message } };
  };

  const ranked = fitting.map((node) => ({ node, rank: judge.rank(node) })).sort((a, b) => byRank(a.rank, b.rank));
  refused.sort((a, b) => nearness(b.refusal) - nearness(a.refusal) || compareText(a.id, b.id));
  const best = ranked.slice(0, Math.max(MAX_NODES / 2, MAX_NODES - refused.length)).map(({ node }) => scored(node));
  const nodes = [...best, ...refused.slice(0, MAX_NODES - best.length).map(refusedVerdict)];
  if (only !== undefined && nodes.length === 0) {
    nodes.push({
      node: only,
      verdict: 'refused',
      reason: { code: 'unknownNode', message: `${only} had not reported` },
    });
  }
  return { nodes, omitted: Math.max(0, fleet.size - nodes.length), refusals: listRefusals(counts) };
}

/**
 * Why a run went where it did, by running again the pass that assigned it. `state` must stand where that pass found
 * it. Undefined if the pass assigns no such run.
 */
export function explainRun(
  state: StateView,
  { position, nowMs }: Pass,
  runId: string,
  node?: string,
): Explanation | undefined {
  let verdicts: Verdicts | undefined;
  const decisions = decideWatched(state, nowMs, (search) => {
    if (search.winner?.runId === runId) verdicts = verdictsOf(search, node);
  });
  for (const { type, data } of decisions) {
    if (type !== 'berth.run.assigned' || data.runId !== runId || !verdicts) continue;
    return {
      workload: data.workload,
      job: data.job,
      runId,
      position,
      time: formatTime(nowMs),
      reason: data.reason,
      ...verdicts,
    };
  }
  return undefined;
}

/** Why a workload waits, by giving it a turn, or why its roll has stopped. Undefined if neither is so. */
export function explainWait(
  state: StateView,
  { position, nowMs }: Pass,
  name: string,
  node?: string,
  team?: string,
): Explanation | undefined {
  const line = new Plan(state, nowMs);
  runCycle(line, { dirty: new Set(), on: new Set(['room']) });
  for (const workload of kinds.flatMap((kind) => kind.named(state, name))) {
    if ((team ?? workload.team) !== workload.team) continue;
    let verdicts: Verdicts = { nodes: [], omitted: 0 };
    const plan = new Plan(state, nowMs, (search) => {
      if (!search.winner) verdicts = verdictsOf(search, node);
    });
    for (const id of state.memory.held.keys()) plan.hold({ type: 'growth', node: id });
    for (const kept of line.kept.values()) plan.hold(kept);
    // Whoever is first in line keeps room from it.
    for (const head of line.reservations.heads) plan.reservations.addHead(head);
    const { shortage } = takeTurn(plan, workload);
    const reason = shortage ? withTeamsAhead(state, workload, shortage.reason) : kindOf(workload).whyHalted?.(workload);
    if (!reason) continue;
    const claimed = claimedNodesOf(state, workload.key);
    if (claimed) {
      const message = `${reason.message} Room is held for it on ${describeNodes(claimed)}, where runs are being stopped.`;
      return {
        ...aboutWorkload(workload),
        position,
        time: formatTime(nowMs),
        reason: { ...reason, message },
        ...verdicts,
      };
    }
    const outlook = kindOf(workload).lasting ? {} : explainOutlook(state, nowMs, workload);
    return { ...aboutWorkload(workload), position, time: formatTime(nowMs), reason, ...outlook, ...verdicts };
  }
  return undefined;
}
