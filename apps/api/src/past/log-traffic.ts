import { SECOND_MS } from '@berth/contracts';

const BUSY_EVENTS_PER_SECOND = 500;

/** Tells from the growth of the log whether the services are hard at work. */
export class LogTraffic {
  private last: { head: number; atMs: number } | undefined;

  /** Whether the log has grown fast since the last call. */
  isBusy(head: number): boolean {
    const { last } = this;
    const atMs = performance.now();
    this.last = { head, atMs };
    return last !== undefined && head - last.head > (BUSY_EVENTS_PER_SECOND * (atMs - last.atMs)) / SECOND_MS;
  }
}
