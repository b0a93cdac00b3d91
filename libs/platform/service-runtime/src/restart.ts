import type { RunningApp } from './app';
import type { Logger } from './logger';
import { Loop } from './loop';
import type { Runtime } from './runtime';

/** Only a fallback: each renewal of the lease reads the log's head, and a mismatch there brings the check forward. */
const CHECK_EVERY_MS = 60_000;

/** One start of a service's Nest application. It follows the log under one id. */
export interface Instance extends RunningApp {
  runtime: Runtime<unknown>;
}

/**
 * Starts a service afresh whenever the log is no longer the one that it has followed: after an import, a restore or a
 * new id. Nothing that it held in memory survives. Until then the log refuses its reads and writes, which name the old id.
 */
export async function restartWhenOutdated(start: () => Promise<Instance>, logger: Logger): Promise<RunningApp> {
  let current: Instance | undefined;
  const check = new Loop('Checking the id of the log', logger, async () => {
    const last = current;
    if (last && (await last.runtime.follower.outdated())) {
      logger.info('The log has another history now, so the service starts afresh.');
      current = undefined;
      await last.stop();
    }
    current ??= await startWatched();
    return CHECK_EVERY_MS;
  });
  const startWatched = async (): Promise<Instance> => {
    const instance = await start();
    instance.runtime.on('headMismatch', () => check.wake());
    return instance;
  };

  current = await startWatched();
  check.start();
  return {
    async stop() {
      await check.stop();
      await current?.stop();
    },
  };
}
