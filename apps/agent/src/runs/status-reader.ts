import { SECOND_MS } from '@berth/contracts';
import { isAlive, readStat } from '@berth/proc';
import type { KeeperMessage } from './keeper';
import { readKeeperStatus, type KeeperStatus } from './keeper-status';
import { discardMail, readSpareStatus } from './keeper-mail';
import type { Run } from './run';

/** A keeper writes the exit code as soon as it has reaped the process, if it can write at all. */
const EXIT_WRITTEN_WITHIN_MS = 5 * SECOND_MS;

export interface Look {
  status?: KeeperStatus;
  /** A keeper has the run, and more can be expected from it. */
  kept: boolean;
}

/**
 * Gathers what a run's keeper has said, in a message, in the run's directory or in a spare copy. A status
 * only ever gains fields, so these can be merged in any order.
 */
export class StatusReader {
  /** An earlier agent handed the run to its keeper, which therefore sends this one no messages. */
  adopted = false;
  private status?: KeeperStatus;
  /** This agent's keeper has the run, and tells of each change. */
  private isTold = false;
  private hasSpare = false;
  private reapedAtMs?: number;

  constructor(private readonly run: Run) {}

  /** The first look, which settles `adopted`. */
  open(): void {
    this.merge(readKeeperStatus(this.run.directory));
    this.adopted = this.status !== undefined;
  }

  /** Without news, no more will come. */
  hear(news: KeeperMessage | undefined): void {
    this.isTold = news !== undefined;
    this.hasSpare ||= news?.saved === false;
    this.merge(news?.status);
  }

  /** A keeper writes its last status and then exits, so the status of one that is gone is read again. */
  look(): Look {
    if (this.isTold) return { status: this.status, kept: !this.status?.orphaned };
    const status = this.read();
    if (!status) return { kept: false };
    if (isAlive(status.keeper) && !status.orphaned && !this.isExitOverdue(status)) return { status, kept: true };
    return { status: this.read(), kept: false };
  }

  /** As it is at this moment, which a message may not have told yet. */
  read(): KeeperStatus | undefined {
    this.merge(readKeeperStatus(this.run.directory));
    if (this.adopted) this.merge(readSpareStatus(this.run.record.mark));
    return this.status;
  }

  /** Call it once the run has its outcome. */
  close(): void {
    if (this.adopted || this.hasSpare) discardMail(this.run.record.mark);
  }

  private merge(status: KeeperStatus | undefined): void {
    if (status) this.status = { ...this.status, ...status };
  }

  /** A keeper that has lost the directory may live on for its other runs, and never tell how this one ended. */
  private isExitOverdue({ root, exit }: KeeperStatus): boolean {
    if (!this.adopted || !root || exit || readStat(root.pid)?.startTicks === root.startTicks) return false;
    this.reapedAtMs ??= performance.now();
    return performance.now() - this.reapedAtMs > EXIT_WRITTEN_WITHIN_MS;
  }
}
