import { EventEmitter } from 'node:events';
import { Events, type NatsConnection } from 'nats';

type Reconnects = EventEmitter<{ reconnect: [] }>;

/** One emitter for each connection, since each call of the client's `status()` holds memory until it closes. */
const emitters = new WeakMap<NatsConnection, Reconnects>();

async function announce(bus: NatsConnection, emitter: Reconnects): Promise<void> {
  for await (const { type } of bus.status()) if (type === Events.Reconnect) emitter.emit('reconnect');
}

export function reconnectsOf(bus: NatsConnection): Reconnects {
  let emitter = emitters.get(bus);
  if (!emitter) {
    emitters.set(bus, (emitter = new EventEmitter<{ reconnect: [] }>().setMaxListeners(0)));
    void announce(bus, emitter);
  }
  return emitter;
}

/** Rejects as soon as the client reconnects. A request from before that is never answered, and would only time out. */
export function unlessReconnected<T>(bus: NatsConnection, answer: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => reject(new Error('The connection to NATS was lost meanwhile.'));
    const reconnects = reconnectsOf(bus).once('reconnect', giveUp);
    void answer.then(resolve, reject).finally(() => reconnects.off('reconnect', giveUp));
  });
}
