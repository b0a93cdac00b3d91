import { setTimeout as sleep } from 'node:timers/promises';
import type { Consumer, ConsumerMessages, JsMsg } from 'nats';

/** While the others keep up, one message is taken this often. If they are gone, none waits longer. */
const REST_MS = 300;
/** From this rate on, batches are large even when they are shared out. */
const BUSY_PER_SECOND = 1500;
const SECOND_LOOK_AFTER_MS = 20;
const BUSY_PULL_MS = 1000;
const IDLE_PULL_MS = 30_000;
const HEARTBEAT_MS = 2500;

/** A consumer's messages, until `stop` or a fault. */
export type Pulling = Pick<ConsumerMessages, 'stop' | 'closed'>;

/**
 * Takes a consumer's messages only as far as its other readers need help. NATS deals messages out in turns, so a few that
 * come together would otherwise be split among all readers, and each part would cost as much as the whole.
 */
export function standBy(consumer: Consumer, mostMessages: number, deliver: (message: JsMsg) => void): Pulling {
  let messages: ConsumerMessages | undefined;
  const stopped = new AbortController();

  const pull = async (): Promise<void> => {
    let isNeeded = false;
    let before = { sequence: Infinity, atMs: 0 };
    while (!stopped.signal.aborted) {
      const size = isNeeded
        ? { max_messages: mostMessages, expires: BUSY_PULL_MS }
        : { max_messages: 1, expires: IDLE_PULL_MS, idle_heartbeat: HEARTBEAT_MS };
      messages = await consumer.fetch(size);
      stopped.signal.throwIfAborted();
      isNeeded = false;
      let hadCompany = false;
      let last: JsMsg | undefined;
      for await (const message of messages) {
        deliver((last = message));
        // A reader has failed at this one.
        isNeeded ||= message.redelivered;
        hadCompany ||= message.info.pending > 0;
      }
      const now = { sequence: last?.seq ?? Infinity, atMs: performance.now() };
      const perSecond = (1000 * (now.sequence - before.sequence)) / Math.max(now.atMs - before.atMs, REST_MS);
      isNeeded ||= last !== undefined && perSecond >= BUSY_PER_SECOND;
      isNeeded ||= hadCompany && (await areLeftWaiting(consumer, stopped.signal));
      const isAlone = now.sequence === before.sequence + 1;
      before = now;
      if (!isNeeded && !isAlone) await sleep(REST_MS, undefined, { signal: stopped.signal });
    }
  };
  const closed = pull().catch(() => messages?.stop());
  return {
    stop() {
      stopped.abort();
      messages?.stop();
    },
    closed: () => closed,
  };
}

/** Messages that come together are all pending for a moment, however well their readers keep up. */
async function areLeftWaiting(consumer: Consumer, signal: AbortSignal): Promise<boolean> {
  await sleep(SECOND_LOOK_AFTER_MS, undefined, { signal });
  return (await consumer.info()).num_pending > 0;
}
