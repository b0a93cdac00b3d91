import type { NatsConnection } from 'nats';

const PING_EVERY_MS = 1000;
const SILENT_AFTER_MS = 2500;
/** One look proves nothing: this process may have been too busy to read the answer. */
const SILENT_AFTER_LOOKS = 2;

/** Tells whether NATS still answers a connection. It has no timer of its own: a caller looks every second or so. */
export class Heartbeat {
  private pingedAtMs = -Infinity;
  private pinging = false;
  private unanswered: { sinceMs: number; looks: number; received: number } | undefined;

  constructor(private readonly bus: NatsConnection) {}

  /** Whether pings have gone unanswered for some seconds. It sends the next one, and does not wait for it. */
  isSilent(): boolean {
    const nowMs = performance.now();
    const { unanswered } = this;
    if (!this.pinging && (unanswered || nowMs - this.pingedAtMs >= PING_EVERY_MS)) void this.ping(nowMs);
    if (!unanswered) return false;
    // On a busy connection the answer may be behind other messages, which show just as well that NATS is there.
    const { inMsgs: received } = this.bus.stats();
    if (received !== unanswered.received) Object.assign(unanswered, { sinceMs: nowMs, looks: 0, received });
    else unanswered.looks++;
    return unanswered.looks >= SILENT_AFTER_LOOKS && nowMs - unanswered.sinceMs >= SILENT_AFTER_MS;
  }

  private async ping(nowMs: number): Promise<void> {
    this.pingedAtMs = nowMs;
    this.pinging = true;
    this.unanswered ??= { sinceMs: nowMs, looks: 0, received: this.bus.stats().inMsgs };
    try {
      await this.bus.flush();
      this.unanswered = undefined;
    } catch {
      // The client drops a ping with each attempt to reconnect.
    } finally {
      this.pinging = false;
    }
  }
}
