import { spawn, type ChildProcess } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { OutputStream } from '@berth/contracts';
import { findReaper, programPath } from '../programs';
import { BALLAST } from '../state/disk';
import type { DiskBudget } from '../state/disk-budget';
import { SCRATCH } from '../state/run-store';
import type { Invocation } from './invocation';
import { MAIL_FOLDER } from './keeper-mail';
import type { KeeperStatus } from './keeper-status';

/** A file that gets all of one stream. */
export interface OutputCopy {
  stream: OutputStream;
  path: string;
  /** Standard error goes into the same pipe as standard output, so that their lines keep their order. */
  joined: boolean;
  /** Prints an empty line once it has the file open, and another once it has written all there. Any other line is a fault. */
  copier: Invocation;
  /** Present if that is `copier.pl`, which serves one file after another. Any other copies its input to this one. */
  mode?: 'append' | 'replace';
}

export interface KeeperRequest extends Invocation {
  copies?: OutputCopy[];
  /** A file to read as its standard input. */
  stdin?: string;
  /** An earlier process of this run has left output, which this one's follows. */
  again?: boolean;
  directory: string;
  mark: string;
  segmentBytes: number;
  mailFolder: string;
  /** The name of the run's work folder in `directory`, and the free room below which the keeper may remove it. */
  scratch: string;
  minFreeBytes: number;
  /** The ballast's folder, from `directory`, which it removes if that is not enough. */
  ballast: string;
  /** The command that starts `reaper.pl`, if the run is to have one. */
  reaper?: string[];
}

/** What to run for a held run if the agent ends. Without `undo`, it is no longer held. */
export interface UndoRequest {
  mark: string;
  undo?: Invocation;
}

/** Says that a run's status has changed. */
export interface KeeperMessage {
  mark: string;
  status: KeeperStatus;
  /** False if it could not be written to the run's directory. */
  saved: boolean;
}

/** The keeper spends its time in system calls, so optimised code would cost more to make than it saves. */
const SMALL_AND_PLAIN = ['--max-semi-space-size=1', '--no-opt'];

/** The agent's end of `programs/keeper.mjs`. One process serves all runs. */
export class Keeper {
  readonly reaper = findReaper();
  private child?: ChildProcess;
  private readonly listeners = new Map<string, (news?: KeeperMessage) => void>();

  constructor(private readonly budget: DiskBudget) {}

  /** Starts the process ahead of the first run, which then need not wait for it. */
  prepare(): ChildProcess {
    if (this.child?.connected) return this.child;
    const child = spawn(process.execPath, [...SMALL_AND_PLAIN, programPath('keeper.mjs')], {
      detached: true,
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      cwd: '/',
      env: { PATH: process.env.PATH },
    });
    child.on('message', (news: KeeperMessage) => this.listeners.get(news.mark)?.(news));
    child.on('disconnect', () => this.listeners.forEach((listener) => listener()));
    child.on('error', () => undefined);
    child.unref();
    return (this.child = child);
  }

  /** Returns the process that was asked. Asking twice is safe: a keeper ignores a run that has a status. */
  start(
    directory: string,
    mark: string,
    invocation: Invocation & Pick<KeeperRequest, 'copies' | 'stdin' | 'again'>,
    reaped: boolean,
  ): ChildProcess {
    const places = { directory: realpathSync.native(directory), mailFolder: MAIL_FOLDER, scratch: SCRATCH };
    const ballast = join('..', '..', BALLAST);
    const { segmentBytes, minFreeBytes } = this.budget;
    const child = this.prepare();
    const reaper = reaped ? this.reaper : undefined;
    child.send({ ...invocation, ...places, ballast, mark, segmentBytes, minFreeBytes, reaper } satisfies KeeperRequest);
    return child;
  }

  /** Sees that a held run goes on even if the agent is killed. */
  runIfAgentEnds(mark: string, undo: Invocation | undefined): void {
    this.prepare().send({ mark, undo } satisfies UndoRequest);
  }

  /** Gives `listener` this keeper's news of the run, and calls it with none if the keeper ends. Returns what stops that. */
  watch(mark: string, listener: (news?: KeeperMessage) => void): () => void {
    this.listeners.set(mark, listener);
    return () => this.listeners.delete(mark);
  }

  /** Lets the keeper exit once its runs have. */
  release(): void {
    if (this.child?.connected) this.child.disconnect();
  }
}
