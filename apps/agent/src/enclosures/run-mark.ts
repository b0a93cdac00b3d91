import { readDescriptorTarget, readEnvironment } from '@berth/proc';

/** Holds a run's random mark. Its processes inherit it, and so can be found after they have left their parent. */
export const MARK_VARIABLE = 'BERTH_RUN_MARK';

const MARK_IN_ENVIRONMENT = new RegExp(`(?:^|\0)${MARK_VARIABLE}=(\\w+)`);
const MARK_IN_PIPE_NAME = /\/pipe-(\w+)-std(?:out|err) \(deleted\)$/;

/** The mark of the run that a process came from: in its environment or, failing that, in the name of its output. */
export function readMark(pid: number): string | undefined {
  const fromPipe = (fd: number): string | undefined => MARK_IN_PIPE_NAME.exec(readDescriptorTarget(pid, fd))?.[1];
  return MARK_IN_ENVIRONMENT.exec(readEnvironment(pid))?.[1] ?? fromPipe(1) ?? fromPipe(2);
}
