import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

/** A process id alone may have passed to another program, so it comes with the moment that its process began. */
export interface ProcessIdentity {
  pid: number;
  began: string;
}

/** Gives `undefined` for a process that has ended, even if nobody has reaped it yet. */
export function identify(pid: number): ProcessIdentity | undefined {
  try {
    const { state, began } = process.platform === 'linux' ? askProc(pid) : askPs(pid);
    return state.startsWith('Z') ? undefined : { pid, began };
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
    if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
  }
}

function askProc(pid: number): { state: string; began: string } {
  const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
  // The program's name comes before these fields, and may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  return { state: fields[0] ?? '', began: `${boot}/${fields[19] ?? ''}` };
}

function askPs(pid: number): { state: string; began: string } {
  const env = { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'UTC' };
  const line = execFileSync('ps', ['-o', 'state=', '-o', 'lstart=', '-p', String(pid)], { encoding: 'utf8', env });
  const [state = '', ...began] = line.trim().split(/\s+/);
  return { state, began: began.join(' ') };
}
