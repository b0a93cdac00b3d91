import { MiB, type Resources } from '@berth/contracts';

/** A cap at exactly what a run uses would kill it at its next allocation. */
const HEADROOM = 1.1;

/** What a resize comes to. A cap of 0 is none, and no cap is cut below what the run uses. */
export function limitsInForce(asked: Resources, current: Resources, usedBytes = 0): Resources {
  if (asked.memoryBytes === 0 || asked.memoryBytes >= usedBytes) return asked;
  const roomyBytes = Math.ceil((usedBytes * HEADROOM) / MiB) * MiB;
  return { ...asked, memoryBytes: Math.min(roomyBytes, current.memoryBytes || Infinity) };
}
