import { randomBytes } from 'node:crypto';
import { MINUTE_MS } from '@berth/contracts';

const VALID_FOR_MS = 5 * MINUTE_MS;
const MAX_TICKETS = 1000;

/**
 * An address stays in a browser's history and shows in the list of processes, so the one that signs a browser in holds
 * a ticket, which is worthless once used. Tickets stand for tokens, and so are kept in memory alone.
 */
export class Tickets {
  private readonly held = new Map<string, { token: string; expiresAtMs: number }>();

  issue(token: string, nowMs: number): string {
    for (const [ticket, { expiresAtMs }] of this.held) {
      if (nowMs < expiresAtMs && this.held.size < MAX_TICKETS) break;
      this.held.delete(ticket);
    }
    const ticket = randomBytes(24).toString('base64url');
    this.held.set(ticket, { token, expiresAtMs: nowMs + VALID_FOR_MS });
    return ticket;
  }

  /** The token, unless the ticket is unknown, used or too old. */
  redeem(ticket: string, nowMs: number): string | undefined {
    const entry = this.held.get(ticket);
    this.held.delete(ticket);
    return entry && nowMs < entry.expiresAtMs ? entry.token : undefined;
  }
}
