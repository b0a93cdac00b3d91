import { execFileSync } from 'node:child_process';
import { errorCode } from '@berth/files';
import { readBootId, readStat } from '@berth/proc';

/** A process id alone may have passed to another program, so it comes with the moment that its process began. */
export interface ProcessIdentity {
  pid: number;
  began: string;
}

/** Gives `undefined` for a process that has ended, even if nobody has reaped it yet. */
export function identify(pid: number): ProcessIdentity | undefined {
  try {
    const began = process.platform === 'linux' ? startFromProc(pid) : startFromPs(pid);
    return began === undefined ? undefined : { pid, began };
  } catch {
    return undefined;
  }
}

export function isAlive({ pid, began }: ProcessIdentity): boolean {
  return identify(pid)?.began === began;
}

/** Does nothing if the process has ended, whoever holds its id now. */
export function signal(target: ProcessIdentity, name: NodeJS.Signals): void {
  try {
    if (isAlive(target)) process.kill(target.pid, name);
  } catch (error) {
    if (errorCode(error) !== 'ESRCH') throw error;
  }
}

function startFromProc(pid: number): string | undefined {
  const stat = readStat(pid);
  return stat && !stat.dead ? `${readBootId()}/${stat.startTicks}` : undefined;
}

function startFromPs(pid: number): string | undefined {
  const env = { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'UTC' };
  const line = execFileSync('ps', ['-o', 'state=', '-o', 'lstart=', '-p', String(pid)], { encoding: 'utf8', env });
  const [state = '', ...began] = line.trim().split(/\s+/);
  return state.startsWith('Z') ? undefined : began.join(' ');
}
