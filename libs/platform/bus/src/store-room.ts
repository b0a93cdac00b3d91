import { DECISIONS_STREAM } from '@berth/contracts';
import type { ApiError, NatsConnection } from 'nats';
import { managerOf } from './streams';

/** JetStream's codes for a store that has reached the account's limit, or the server's. */
const STORE_AT_LIMIT = new Set<number | undefined>([10_002, 10_023]);

export function isStoreAtLimit(refusal: ApiError | undefined): boolean {
  return STORE_AT_LIMIT.has(refusal?.err_code);
}

/**
 * Drops the oldest decisions from their stream until it takes half as many bytes, and says whether there were any. All
 * streams share the store's limit, and a report is worth more than a decision, which the log has too.
 *
 * The stream has no `max_bytes` instead, because a client cannot read the server's limit, and a server that restarts
 * with a lower one, as it does on a fuller disk, leaves out a stream whose `max_bytes` no longer fits.
 */
export async function dropOldDecisions(bus: NatsConnection): Promise<boolean> {
  const { streams } = await managerOf(bus);
  let { state } = await streams.info(DECISIONS_STREAM);
  const [heldBytes, newest] = [state.bytes, state.last_seq];
  // Decisions differ in size, so half of them may be far less than half of the bytes.
  for (let keepFrom = state.first_seq; state.bytes > heldBytes / 2 && keepFrom <= newest;) {
    keepFrom += Math.ceil((newest + 1 - keepFrom) / 2);
    await streams.purge(DECISIONS_STREAM, { seq: keepFrom });
    ({ state } = await streams.info(DECISIONS_STREAM));
  }
  return heldBytes > 0;
}
