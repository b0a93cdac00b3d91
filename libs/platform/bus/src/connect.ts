import { InputError, messageOf, UnreachableError } from '@berth/contracts';
import { connect, type ConnectionOptions, type NatsConnection } from 'nats';

/**
 * Connects to `nats://USER:PASSWORD@HOST:PORT`, and reconnects for ever. The first attempt may fail, unless the
 * options say `waitOnFirstConnect`.
 */
export async function connectBus(url: string, options: ConnectionOptions = {}): Promise<NatsConnection> {
  if (!URL.canParse(url)) {
    throw new InputError({
      problem: 'The NATS address is not a URL.',
      hint: 'Write it as nats://USER:PASSWORD@HOST:PORT.',
    });
  }
  // The client ignores credentials inside a URL.
  const { host, username, password } = new URL(url);
  const [user, pass] = [decodeURIComponent(username), decodeURIComponent(password)];
  try {
    return await connect({
      servers: host,
      ...(user && (pass ? { user, pass } : { token: user })),
      maxReconnectAttempts: -1,
      reconnectTimeWait: 250,
      pingInterval: 10_000,
      noAsyncTraces: true,
      ...options,
    });
  } catch (cause) {
    throw new UnreachableError({ problem: `NATS at ${host} did not let Berth in: ${messageOf(cause)}.` }, { cause });
  }
}
