import { setTimeout as sleep } from 'node:timers/promises';
import { connectBus } from './connect';
import { managerOf } from './streams';

/**
 * Whether a server leaves a new client, or its question about the streams, without any answer for so long. A server that
 * is not listening, or that refuses, does not hang.
 */
export async function hangs(url: string, withinMs: number): Promise<boolean> {
  const connecting = connectBus(url, { name: 'berth launcher', reconnect: false });
  const answered = connecting
    .then(async (bus) => (await managerOf(bus)).streams.list().next())
    .then(
      () => true,
      () => true,
    );
  const inTime = await Promise.race([answered, sleep(withinMs, false, { ref: false })]);
  connecting.then((bus) => bus.close()).catch(() => undefined);
  return !inTime;
}
