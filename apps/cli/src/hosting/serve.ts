import { constants, getPriority, setPriority } from 'node:os';
import { InputError } from '@berth/contracts';
import { DEFAULT_API_PORT, externalServers, LOOPBACK } from '@berth/launcher';
import type { RunningApp, ServerUrls } from '@berth/service-runtime';
import { hostApp } from './host-app';
import type { Part } from './parts';

/** Nothing waits on what these learn, so on a busy machine they yield to placement and the API. */
const BACKGROUND_PARTS: readonly Part[] = ['reputation', 'sizing'];

const starters: Record<Part, (servers: ServerUrls, port: number) => Promise<RunningApp>> = {
  placement: async (servers) => (await import('@berth/placement-app')).start(servers),
  reputation: async (servers) => (await import('@berth/reputation-app')).start(servers),
  sizing: async (servers) => (await import('@berth/sizing-app')).start(servers),
  api: async (servers, port) => {
    const token = process.env.BERTH_TOKEN || undefined;
    return (await import('@berth/api')).start({ ...servers, host: LOOPBACK, port, token });
  },
};

export async function serve(part: Part, port?: number): Promise<void> {
  if (port !== undefined && part !== 'api') {
    throw new InputError({ problem: `${part} listens on no port.`, hint: 'Only `berth serve api` takes --port.' });
  }
  const { databaseUrl, natsUrl } = externalServers();
  if (!databaseUrl || !natsUrl) {
    throw new InputError({
      problem: `${databaseUrl ? 'BERTH_NATS_URL' : 'BERTH_DATABASE_URL'} is not set.`,
      hint: '`berth serve` needs both BERTH_DATABASE_URL and BERTH_NATS_URL. `berth up` starts servers of its own.',
    });
  }
  await hostApp(async () => {
    const app = await starters[part]({ databaseUrl, natsUrl }, port ?? DEFAULT_API_PORT);
    if (BACKGROUND_PARTS.includes(part)) setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
    return app;
  });
}
