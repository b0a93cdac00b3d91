import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '@berth/files';
import type { ProcessId } from '@berth/proc';

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
  atMs: number;
  steadyMs?: number;
  /** From its reaper, if it had one. It counts file cache. */
  maxRssBytes?: number;
}

/** A run's `status.json`, which only its keeper writes. It exists from the moment that a keeper takes the run on. */
export interface KeeperStatus {
  version: 1;
  keeper: ProcessId;
  /** The program could not be started. */
  error?: { code?: string; message: string };
  root?: ProcessId;
  /** Those of its output, as /proc names them, unless they are named pipes. */
  pipes?: string[];
  startedAtMs?: number;
  /** On the steady clock, as is the exit's `steadyMs`. A keeper of an earlier release gives neither. */
  startedSteadyMs?: number;
  exit?: Exit;
  /** Its reaper was killed, so there will be no `exit`. */
  orphaned?: boolean;
  /** The last of the output is on disk. */
  drained?: boolean;
  /** The path of an output file that lacks something, and why. */
  copyFault?: string;
}

const REREADS = 100;

const NO_KEEPER: KeeperStatus = { version: 1, keeper: { pid: 0, startTicks: 0 } };

/** How long a run took, once it has exited. */
export function durationMsOf({ startedAtMs, startedSteadyMs, exit }: Partial<KeeperStatus>): number | undefined {
  if (!exit || startedAtMs === undefined) return undefined;
  if (exit.steadyMs === undefined || startedSteadyMs === undefined) return Math.max(0, exit.atMs - startedAtMs);
  return Math.round(exit.steadyMs - startedSteadyMs);
}

export function readKeeperStatus(directory: string): KeeperStatus | undefined {
  const file = join(directory, 'status.json');
  if (!existsSync(file)) return undefined;
  for (let round = 0; round < REREADS; round++) {
    let text = '';
    try {
      return JSON.parse((text = readFileSync(file, 'utf8'))) as KeeperStatus;
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return undefined;
      if (!(error instanceof SyntaxError)) throw error;
    }
    if (!text.startsWith('{')) break;
    // The keeper is in the middle of writing over it.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  }
  // A power cut can leave the file empty. That it exists still shows that a keeper took the run on.
  return NO_KEEPER;
}

/** Takes a run's status file before any keeper does, so that a late one cannot start it. False if one was first. */
export function withdraw(directory: string): boolean {
  try {
    writeFileSync(join(directory, 'status.json'), JSON.stringify(NO_KEEPER), { flag: 'wx' });
    return true;
  } catch (error) {
    return errorCode(error) !== 'EEXIST';
  }
}
