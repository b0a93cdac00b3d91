import { count, type ReasonOf, type RefusalCode } from '@berth/contracts';
import { describeLimits } from '../ledger/amounts';
import type { WaitReason } from '../queue/queue';
import type { Candidate } from '../search/candidate';
import type { FleetView } from '../search/fleet';
import { describeParts, totalOf } from '../search/judge';
import { codesOf, describeGpus, summarise, type RefusalCounts } from '../search/refusal';
import type { Request } from '../search/request';
import type { Search } from '../search/search';
import { fitsNoEmptyNode, refusedWhenEmpty } from '../search/when-empty';
import type { Start } from './ask';

/* The reasons that a search ends with: why this node, or why none. */

/** The shortages that a node cures by itself, given time and no new work. */
const RESERVABLE = new Set<RefusalCode>([
  'insufficientCpu',
  'insufficientMemory',
  'insufficientGpu',
  'unsuitableGpu',
  'portTaken',
  'reserved',
  'wouldDelay',
]);

export function choiceReason(
  { title, extra }: Start,
  node: Candidate,
  { judge, refused }: Search,
  backfill?: ReasonOf<'berth.run.assigned'>,
): ReasonOf<'berth.run.assigned'> {
  const parts = judge.parts(node);
  const score = totalOf(parts);
  const removed = Object.values(refused).reduce((sum, nodes) => sum + nodes, 0);
  const others = removed > 0 ? ` ${count(removed, 'node was', 'nodes were')} refused: ${summarise(refused)}.` : '';
  const despite =
    node.reputation < 0 ? ` A bad record only makes it a last choice; berth explain ${node.id} says more.` : '';
  const message = `${title} goes to ${node.id}, which scores best with ${score} (${describeParts(parts)}).${others}${despite}`;
  const choice = { code: 'bestScore' as const, message, score, parts, refused: { ...refused } };
  if (extra) return { ...choice, ...extra.why, message: `${extra.why.message} ${message}` };
  return backfill ? { ...choice, ...backfill, message: `${message} ${backfill.message}` } : choice;
}

const NO_USER = '; submit it with a token that an operator made with --user';

/** Its code is that of the filter which the nearest nodes failed. */
export function noRoomReason(
  fleet: FleetView,
  request: Request,
  refusedNow: RefusalCounts,
  gang?: { starts: number; room: number },
): WaitReason {
  const codes = codesOf(refusedNow);
  const nearest = codes.at(-1);
  if (nearest === undefined) return { code: 'noNodes', message: 'No node has reported yet; start an agent.' };

  const neverFits = fitsNoEmptyNode(fleet, request);
  const refused = neverFits ? refusedWhenEmpty(fleet, request) : refusedNow;
  const wanted = `${describeLimits(request.limits)}${request.gpu ? ` with ${describeGpus(request.gpu)}` : ''}`;
  const figures = { wanted: request.limits, refused: { ...refused } };
  const lacking = refused.noFeature ? `; it needs an agent with ${request.features.join(' and ')}` : '';
  const tally = `${count(fleet.size, 'node')}: ${summarise(refused)}${lacking}${refused.noUser ? NO_USER : ''}`;
  if (neverFits) {
    return { code: 'neverFits', message: `No node could hold ${wanted}, even when empty (${tally}).`, ...figures };
  }
  const reservable = codes.some((code) => RESERVABLE.has(code));
  const message = gang
    ? `Its ${gang.starts} tasks of ${wanted} start together, and there is room for ${gang.room} now (${tally}).`
    : `No node can take ${wanted} now (${tally}).`;
  return { code: nearest, message, reservable, ...figures, ...gang };
}
