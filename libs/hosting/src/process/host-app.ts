import { setTimeout as sleep } from 'node:timers/promises';
import { READY_MESSAGE } from '@berth/launcher';
import type { RunningApp } from '@berth/service-runtime';
import { stopRequested } from './stop-request';

/** An app whose servers are gone may never finish stopping, and loses nothing by being cut short. */
const STOP_WITHIN_MS = 5000;

export interface HostedApp extends RunningApp {
  /** Settles if the app ends by itself. */
  ended?: Promise<void>;
}

/** Runs an app as this whole process, until it is told to stop or the launcher that started it is gone. */
export async function hostApp(start: () => Promise<HostedApp>): Promise<never> {
  const stop = Promise.race([stopRequested(), launcherGone()]);
  const app = await Promise.race([start(), stop]);
  if (app) {
    if (process.connected) process.send?.(READY_MESSAGE);
    await Promise.race([stop, app.ended ?? stop]);
    await Promise.race([app.stop(), sleep(STOP_WITHIN_MS)]);
  }
  process.exit();
}

function launcherGone(): Promise<void> {
  return new Promise((resolve) => {
    if (process.send && !process.connected) resolve();
    process.once('disconnect', resolve);
    // The channel alone must not keep a process alive whose app has failed to start.
    process.channel?.unref();
  });
}
