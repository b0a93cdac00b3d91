import { setTimeout as sleep } from 'node:timers/promises';
import type { EventLog, StoredEvent } from '@berth/event-log';

/** A batch of so many decisions counts as part of a burst: more are likely to follow. */
export const BURST_SIZE = 100;
/** During another service's burst, the log's head is looked at this often, and at most so many times. */
const LOOK_EVERY_MS = 800;
const MAX_LOOKS = 3;
/** How long the log may grow while runs keep succeeding. After any other outcome it is followed closely. */
const ROUTINE_MS = 200;

/** Holds back the reads of a service that nothing waits on, which leaves the processor and the database to placement. */
export class ReadPace {
  /** What the last read held. */
  private seen = { succeeded: false, failed: false, burst: false };
  private position = 0;

  constructor(
    private readonly delayMs: number,
    private readonly log: EventLog,
  ) {}

  /** Takes note of an event of another source. */
  note(event: StoredEvent): void {
    this.position = event.position;
    if (event.type === 'berth.run.finished')
      this.seen[event.data.result === 'succeeded' ? 'succeeded' : 'failed'] = true;
    if ((event.batch?.size ?? 0) >= BURST_SIZE) this.seen.burst = true;
  }

  /** Resolves when it is time for the next read. */
  async wait(): Promise<void> {
    const { succeeded, failed, burst } = this.seen;
    this.seen = { succeeded: false, failed: false, burst: false };
    await (burst ? this.outlastBurst() : sleep(succeeded && !failed ? ROUTINE_MS : this.delayMs));
  }

  private async outlastBurst(): Promise<void> {
    for (let looks = 0, before = this.position; looks < MAX_LOOKS; looks++) {
      await sleep(LOOK_EVERY_MS);
      const { position } = await this.log.head();
      if (position - before < BURST_SIZE) return;
      before = position;
    }
  }
}
