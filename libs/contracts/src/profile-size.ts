import type { ProfileChange } from './events/sizing';
import type { ProfileSize } from './events/specs';

/*
 * Placement and sizing each keep a profile's size, and must agree on it. These are the rules that they share.
 */

export function sameSize(a: ProfileSize, b: ProfileSize): boolean {
  return a.memoryBytes === b.memoryBytes && a.cpuMillis === b.cpuMillis && a.slots === b.slots;
}

/** A figure that differs from the one applied before is a hand edit and wins. The others keep their tuned values. */
export function sizeAfterApply(
  before: { size: ProfileSize; applied: ProfileSize } | undefined,
  applied: ProfileSize,
): ProfileSize {
  const figure = <Key extends keyof ProfileSize>(key: Key): ProfileSize[Key] =>
    before && before.applied[key] === applied[key] ? before.size[key] : applied[key];
  return { memoryBytes: figure('memoryBytes'), cpuMillis: figure('cpuMillis'), slots: figure('slots') };
}

/** A resize that was decided from another size is void, so that it never overwrites a hand edit. */
export function sizeAfterResize(size: ProfileSize, { from, to }: ProfileChange): ProfileSize {
  return sameSize(size, from) ? to : size;
}

/** The size after a kill under `tight`: the retry size, then doubling, with a stop at the profile's cap on the way. */
export function sizeAfterKill(killedAtBytes: number, retryMemoryBytes: number, capBytes: number): number {
  const wantedBytes = killedAtBytes < retryMemoryBytes ? retryMemoryBytes : 2 * killedAtBytes;
  return killedAtBytes < capBytes ? Math.min(wantedBytes, capBytes) : wantedBytes;
}
