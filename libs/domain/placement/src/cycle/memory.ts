import { formatBytes, sizeAfterKill, type JobSize, type Reason } from '@berth/contracts';
import type { View } from '@berth/decider';
import type { FleetView } from '../search/fleet';
import { largestMemoryBytes } from '../search/large-enough';
import type { Request } from '../search/request';
import type { Sizing, Start } from './ask';

/* How much memory a run gets, where that is not simply what its template or profile says. */

/** A first attempt's memory: sizing's answer, within the profile's bounds and the largest node that could take the run. */
export function sizedBytes(fleet: FleetView, { profile, answer }: View<Sizing>, request: Request): number {
  const { minMemoryBytes = 0, maxMemoryBytes = Infinity } = profile.applied.sizing;
  const { memoryBytes } = answer ?? profile.size;
  const wantedBytes = Math.min(Math.max(memoryBytes, minMemoryBytes), maxMemoryBytes);
  const least = { ...request, limits: { ...request.limits, memoryBytes: minMemoryBytes } };
  const largestBytes = largestMemoryBytes(fleet, least, wantedBytes);
  // No more than the least means that no node could take it, and then it waits at its own size.
  return largestBytes > minMemoryBytes ? largestBytes : wantedBytes;
}

/** What a run wants after a kill. Without an answer from sizing, that is twice as much. */
export function grownBytes(sizing: View<Sizing> | undefined, killedAtBytes: number): number {
  if (!sizing?.answer || killedAtBytes === 0) return 2 * killedAtBytes;
  return sizeAfterKill(killedAtBytes, sizing.answer.retryMemoryBytes, sizing.profile.size.memoryBytes);
}

function sourceOf(answer: View<JobSize> | undefined, killedAtBytes: number | undefined): [code: string, why: string] {
  if (killedAtBytes) return ['retry', `after a kill at ${formatBytes(killedAtBytes)}.`];
  if (!answer) return ['cap', 'from its profile’s cap, since sizing did not answer in time.'];
  return ['sizing', `from sizing’s answer of ${formatBytes(answer.memoryBytes)}. ${answer.reason.message}`];
}

/** Adds to an assign's reason where its memory came from. */
export function describeSizing<Why extends Reason>(
  reason: Why,
  { answer }: View<Sizing>,
  start: Start,
  memoryBytes: number,
): Why {
  const [sizedBy, why] = sourceOf(answer, start.killedAtBytes);
  return { ...reason, message: `${reason.message} It gets ${formatBytes(memoryBytes)}, ${why}`, sizedBy };
}
