import { ErrorCode, Events, type NatsConnection } from 'nats';

/** How long NATS must refuse a login before the credential counts as revoked. */
const REVOKED_AFTER_MS = 10_000;
/** The time between two refusals counts only up to this, since the server may have been down in between. */
const LONGEST_GAP_MS = 1000;
const REFUSALS = new Set<unknown>([
  ErrorCode.AuthorizationViolation,
  ErrorCode.AuthenticationExpired,
  ErrorCode.AccountExpired,
]);

/** One watch for each connection, since each call of the client's `status()` holds memory until it closes. */
const watches = new WeakMap<NatsConnection, Promise<Error | undefined>>();

async function watch(bus: NatsConnection): Promise<Error | undefined> {
  let refused: { lastAtMs: number; forMs: number } | undefined;
  for await (const { type, data } of bus.status()) {
    if (type === Events.Reconnect) refused = undefined;
    if (type !== Events.Error || !REFUSALS.has(data)) continue;
    const nowMs = performance.now();
    const forMs = refused ? refused.forMs + Math.min(nowMs - refused.lastAtMs, LONGEST_GAP_MS) : 0;
    if (forMs >= REVOKED_AFTER_MS) return new Error(`it has refused every login for ${REVOKED_AFTER_MS / 1000} s`);
    refused = { lastAtMs: nowMs, forMs };
  }
  return undefined;
}

/**
 * Resolves to an error once the connection's credential counts as revoked, or to undefined if it closes first. NATS
 * refuses a revoked credential just as it does a good one while its users are being changed, so only time tells them
 * apart.
 */
export function whenRevoked(bus: NatsConnection): Promise<Error | undefined> {
  const watching = watches.get(bus) ?? watch(bus);
  watches.set(bus, watching);
  return watching;
}
