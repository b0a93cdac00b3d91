import { InputError } from '@berth/contracts';
import { exitCodes, reportFailure } from './failure';

export function refuseEmptyIds(ids: string[], subject = 'An id'): void {
  if (ids.includes('')) throw new InputError({ problem: `${subject} is empty.`, hint: 'Is a variable unset?' });
}

/** Acts on each id, and goes on past one that fails, as `rm` does. The exit code is that of the first failure. */
export async function forEachId(ids: string[], act: (id: string) => Promise<void>): Promise<void> {
  refuseEmptyIds(ids);
  for (const id of new Set(ids)) {
    try {
      await act(id);
    } catch (error) {
      const exitCode = reportFailure(error);
      process.exitCode ||= exitCode;
      // The rest would only say the same.
      if (exitCode === exitCodes.unreachable) return;
    }
  }
}
