import { EventEmitter, once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Reporter } from '@berth/client/link';
import { clipText, formatTime, limits, MINUTE_MS, SECOND_MS } from '@berth/contracts';
import type { Logger } from '@berth/service-runtime';
import type { Verdict } from '../state/run-record';
import { durationMsOf, type KeeperStatus } from './keeper-status';
import { discardMail } from './keeper-mail';
import type { Run } from './run';

const FIRST_BACKOFF_MS = SECOND_MS;
const LONGEST_BACKOFF_MS = MINUTE_MS;
/** A process that stayed up for this long starts again after the shortest back-off. */
const FORGIVEN_AFTER_MS = 2 * MINUTE_MS;

/**
 * Starts a replica's process again inside its run, but only while no leader answers. One that does is told of the end
 * as ever, since placement alone knows whether the replica is still wanted, and where.
 */
export class Restarts {
  /** Has the agent sync now. It does nothing until the agent has reached NATS. */
  syncSoon: () => void = () => undefined;
  /** Whether the last sync went unanswered. */
  private away = false;
  private readonly syncs = new EventEmitter().setMaxListeners(0);
  private readonly unreported = new Set<Run>();

  constructor(
    private readonly reporter: Reporter,
    private readonly logger: Logger,
    private readonly signal: AbortSignal,
  ) {}

  /** Call it after each attempt to reach the leader. */
  noteSync(answered: boolean): void {
    this.away = !answered;
    // NATS may have lost a report that it took during the outage, and the log drops a repeat.
    if (answered)
      for (const run of this.unreported) void this.report(run).then((taken) => taken && this.unreported.delete(run));
    this.syncs.emit('sync');
    if (answered) this.syncs.emit('answered');
  }

  /** For a run that an earlier agent held, which may not have lived to report. */
  adopt(run: Run): void {
    if (run.record.restarted) this.unreported.add(run);
  }

  /**
   * Call it once a run's processes are gone. If it resolves to true, the run is as before its start, and has no outcome.
   * It throws when the agent stops, and the next agent then comes here again.
   */
  async takeOver(run: Run, { result, message }: Verdict, end: Partial<KeeperStatus>): Promise<boolean> {
    const { record } = run;
    const isWanted = (): boolean => record.order?.restartOnNode === true && record.started && !record.unassigned;
    // Until the output is drained, the keeper may still write the old process's status.
    if (!isWanted() || !end.drained || (result !== 'failed' && result !== 'succeeded')) return false;
    // The leader may have come back since the last sync, and then answers during the back-off.
    if (this.away) this.syncSoon();
    else await this.nextSync();
    if (!this.away) return false;

    const inARow = (durationMsOf(end) ?? 0) < FORGIVEN_AFTER_MS ? (record.restarted?.inARow ?? 0) : 0;
    const backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** inARow, LONGEST_BACKOFF_MS);
    if ((await this.isAnsweredWithin(backoffMs)) || !isWanted()) return false;

    const why = clipText(message ?? 'Exited with code 0.', limits.messageLength);
    const count = (record.restarted?.count ?? 0) + 1;
    const restarted = { count, inARow: inARow + 1, at: formatTime(Date.now()), message: why };
    run.update({ restarted, verdict: undefined, stopCode: undefined, warnedSteadyMs: undefined });
    discardMail(record.mark);
    rmSync(join(run.directory, 'status.json'));
    this.logger.warn({ runId: record.runId, why, count }, 'No leader answers, so a replica starts again in its run.');
    this.unreported.add(run);
    void this.report(run);
    return true;
  }

  private async nextSync(): Promise<void> {
    const synced = once(this.syncs, 'sync', { signal: this.signal });
    this.syncSoon();
    await synced;
  }

  private async isAnsweredWithin(durationMs: number): Promise<boolean> {
    this.signal.throwIfAborted();
    const over = new AbortController();
    const abort = (): void => over.abort();
    const timer = setTimeout(abort, durationMs);
    this.signal.addEventListener('abort', abort, { signal: over.signal });
    const answered = await once(this.syncs, 'answered', { signal: over.signal }).then(Boolean, () => false);
    clearTimeout(timer);
    abort();
    this.signal.throwIfAborted();
    return answered;
  }

  /** The count is of all so far, so only the latest report matters. */
  private async report({ record: { runId, mark, restarted } }: Run): Promise<boolean> {
    if (!restarted) return true;
    const data = { runId, restarts: restarted.count, restartedAt: restarted.at, message: restarted.message };
    return this.reporter.send('berth.run.restarted', `${mark}-restarted-${restarted.count}`, data);
  }
}
