import { serialize } from 'node:v8';
import { beginFold, decidePass, foldEvent, type Decider } from '@berth/decider';
import { EPOCH_MS } from './log';

/** The size of a snapshot after each count of generated events, which come a millisecond apart and are not kept. */
export function stateBytesAfter<State>(decider: Decider<State>, first, eventAt, counts: number[]): number[] {
  const folded = beginFold(decider);
  const append = (draft, timeMs: number) =>
    foldEvent(decider, folded, { position: folded.position + 1, timeMs, ...draft });
  for (const draft of first) append(draft, EPOCH_MS);

  let index = 0;
  return counts.map((count) => {
    for (; index < count; index++) append(eventAt(index)(EPOCH_MS + index), EPOCH_MS + index);
    decidePass(decider, folded, EPOCH_MS + index);
    return serialize(folded).length;
  });
}
