import { messageOf, type ServiceName } from '@berth/contracts';

/** What was being done with a decider's state, in words that a position can follow. */
const TASKS = {
  fold: 'fold the event',
  decide: 'decide',
  project: 'update its lists',
  snapshot: 'take a snapshot',
};

export type StateTask = keyof typeof TASKS;

/**
 * A decider or its projection has thrown, which is a bug. The state is changed in place, so it may be half changed,
 * and trying again with it could only make things worse.
 */
export class DeciderFailure extends Error {
  override readonly name = 'DeciderFailure';

  constructor(
    service: ServiceName,
    task: StateTask,
    readonly position: number,
    cause: unknown,
  ) {
    super(`${service} failed to ${TASKS[task]} at position ${position}: ${messageOf(cause)}`, { cause });
  }
}
