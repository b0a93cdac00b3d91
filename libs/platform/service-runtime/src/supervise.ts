import { inspect } from 'node:util';
import type { RunningApp } from './app';
import { DeciderFailure } from './decider-failure';
import type { Logger } from './logger';
import { Loop } from './loop';
import type { Runtime } from './runtime';

/** Only a fallback: each renewal of the lease reads the log's head, and a mismatch there brings the check forward. */
const CHECK_EVERY_MS = 60_000;

/** One start of a service's Nest application. It follows the log under one id. */
export interface Instance extends RunningApp {
  runtime: Runtime<unknown>;
}

/** How a service ends when its decider has thrown. It prints briefly, since the service has logged the stack. */
class ServiceFailure extends Error {
  override readonly name = 'ServiceFailure';

  constructor(cause: DeciderFailure) {
    super(cause.message, { cause });
  }

  [inspect.custom](): string {
    return `${this.message}\nSee "When a decider throws" in docs/faults.md.`;
  }
}

/**
 * Starts a service afresh whenever the log is no longer the one that it has followed: after an import, a restore or a
 * new id. Nothing that it held in memory survives. Until then the log refuses its reads and writes, which name the old
 * id.
 *
 * If its decider throws, the service is stopped for good: the start rejects or, after it, `ended` does.
 */
export async function supervise(start: () => Promise<Instance>, logger: Logger): Promise<RunningApp> {
  let current: Instance | undefined;
  let onFailure: (failure: DeciderFailure) => void;
  const failed = new Promise<DeciderFailure>((resolve) => (onFailure = resolve));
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
    try {
      const instance = await start();
      instance.runtime.on('headMismatch', () => check.wake());
      void instance.runtime.failed.then(onFailure);
      return instance;
    } catch (error) {
      if (error instanceof DeciderFailure) onFailure(error);
      throw error;
    }
  };
  let stopped: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopped ??= check.stop().then(() => current?.stop()));

  current = await startWatched().catch((error: unknown) => {
    throw error instanceof DeciderFailure ? new ServiceFailure(error) : error;
  });
  check.start();
  const ended = failed.then(async (failure) => {
    await stop();
    throw new ServiceFailure(failure);
  });
  // The failure is logged, so a caller need not listen.
  ended.catch(() => undefined);
  return { stop, ended };
}
