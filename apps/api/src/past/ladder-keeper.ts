import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE_MS, SECOND_MS } from '@berth/contracts';
import { EventLog, isDatabaseAway, type Database } from '@berth/event-log';
import type { Logger } from '@berth/service-runtime';
import { dueExtensions } from './ladders';
import { LogTraffic } from './log-traffic';
import type { PastThread } from './past-thread';

const LOOK_EVERY_MS = 2 * SECOND_MS;
/** Starting a thread and loading the top rungs costs as much as folding thousands of events, so the work is gathered. */
const REST_AFTER_WORK_MS = 20 * SECOND_MS;
/** A missing archive file stays missing until someone acts. */
const REST_AFTER_FAILURE_MS = 5 * MINUTE_MS;
/** The longest that the work waits for a burst of events to end. */
const MAX_POSTPONED_MS = MINUTE_MS;

/** Has the ladders extended in the background whenever they lack a rung, whatever the cause. */
export class LadderKeeper {
  private readonly stopping = new AbortController();
  private readonly log: EventLog;
  private readonly traffic = new LogTraffic();
  private busySinceMs: number | undefined;

  constructor(
    private readonly database: Database,
    private readonly thread: PastThread,
    private readonly logger: Logger,
  ) {
    this.log = new EventLog(database);
  }

  start(): void {
    void this.run(this.stopping.signal);
  }

  stop(): void {
    this.stopping.abort();
  }

  private async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const restMs = await this.step(signal).catch((error: unknown) => {
        if (signal.aborted || isDatabaseAway(error)) return LOOK_EVERY_MS;
        this.logger.warn({ err: error }, 'Snapshots of the past could not be made, so questions about it stay slow.');
        return REST_AFTER_FAILURE_MS;
      });
      await sleep(restMs, undefined, { signal }).catch(() => undefined);
    }
  }

  /** Says how long to rest. */
  private async step(signal: AbortSignal): Promise<number> {
    const head = await this.log.head();
    const nowMs = performance.now();
    this.busySinceMs = this.traffic.isBusy(head.position) ? (this.busySinceMs ?? nowMs) : undefined;
    if (this.busySinceMs !== undefined && nowMs - this.busySinceMs < MAX_POSTPONED_MS) return LOOK_EVERY_MS;
    if ((await dueExtensions(this.database, head)).length === 0) return LOOK_EVERY_MS;
    await this.thread.ask('extendLadders', undefined, signal);
    return REST_AFTER_WORK_MS;
  }
}
