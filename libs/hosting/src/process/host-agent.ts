import { LOOPBACK } from '@berth/launcher';
import type { RunningApp } from '@berth/service-runtime';
import { createLogger } from '@berth/service-runtime/logger';
import { hostApp, type HostedApp } from './host-app';

/** Hosts an agent. With a port, metrics and health checks are answered from the start, even while it waits to join. */
export async function hostAgent(start: () => Promise<HostedApp>, monitorPort?: number): Promise<never> {
  let joined = false;
  const monitor = monitorPort === undefined ? undefined : await serveHealth(monitorPort, () => joined);
  const hosting = hostApp(async () => {
    const agent = await start();
    joined = true;
    return agent;
  });
  // Its open port would keep alive an agent that has failed.
  return hosting.finally(() => monitor?.stop());
}

async function serveHealth(port: number, hasJoined: () => boolean): Promise<RunningApp> {
  const { ofThisProcess, startMonitor } = await import('@berth/service-runtime/monitor');
  const whyNotReady = (): Promise<string | undefined> =>
    Promise.resolve(hasJoined() ? undefined : 'The agent has not joined its cluster yet.');
  const families = (): ReturnType<typeof ofThisProcess> => ofThisProcess('agent', []);
  return startMonitor({ host: LOOPBACK, port }, { logger: createLogger('agent'), whyNotReady, families });
}
