import { MiB, type Resources } from '@berth/contracts';

/** A cap at exactly what a run uses would kill it at its next allocation. */
const HEADROOM = 1.1;

/** What a resize comes to. A cap of 0 is none, and none is cut to less than the run uses, or where that is unknown. */
export function limitsInForce(asked: Resources, current: Resources, usedBytes = Infinity): Resources {
  if (asked.memoryBytes === 0) return asked;
  const floorBytes = Math.min(Math.ceil((usedBytes * HEADROOM) / MiB) * MiB, current.memoryBytes || Infinity);
  return { ...asked, memoryBytes: floorBytes === Infinity ? 0 : Math.max(asked.memoryBytes, floorBytes) };
}
