import { listQueries, type ListName } from '@berth/contracts';
import * as z from 'zod';
import { checkFlags } from './check';
import { positionOrMomentOf } from './moment';
import { numberFlag } from './number';

const lastFlag = z.object({ last: numberFlag(z.int().min(1)).optional() });

/** Checks the flags of `berth get`. Gives `--at` as the API takes it. */
export function checkListFlags(list: ListName, flags: { at?: string; last?: string }): string | undefined {
  const { at: typed, last, ...filters } = flags;
  const at = positionOrMomentOf('--at', typed);
  checkFlags(listQueries[list], { ...filters, at });
  checkFlags(lastFlag, { last });
  return at;
}
