import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { identify } from '@berth/launcher';

function markOf(folder: string): string {
  return `${delimiter}${join(folder, 'mark')}`;
}

/** A PATH that marks a test's processes as its own. Servers, agents and runs all inherit that one variable. */
export function markedPath(folder: string, path = process.env.PATH): string {
  return `${path}${markOf(folder)}`;
}

/** The live processes with that mark. Only Linux can tell. */
export function markedProcesses(folder: string): number[] {
  const pids = existsSync('/proc') ? readdirSync('/proc').map(Number).filter(Boolean) : [];
  return pids.filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(markOf(folder));
    } catch {
      return false;
    }
  });
}

export function kill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}

export function isAlive(pid: number): boolean {
  return identify(pid) !== undefined;
}
